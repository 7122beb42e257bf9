// Gives each request an id, for the backend, the client and later filters.

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"
#include "filters/common/request_id.h"

namespace cuttle::filters::request_id {
namespace {

// Backends put it into logs and queries.
bool IsHarmless(std::string_view id) {
  return !id.empty() && id.size() <= 128 && std::ranges::all_of(id, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_.:=+/@", c);
  });
}

class RequestId : public Configured<RequestId> {
 public:
  RequestId(sdk::Config /*config*/, const ConfigReader& in) {
    header_ = in.HeaderName("header", "x-request-id");
    if (!IsEditableHeader(header_)) in.Fail("header", "must be a header that can be set");
    trust_client_ = in.Bool("trustClient", false);
    any_client_id_ = in.Bool("anyClientId", false);
    if (any_client_id_ && !trust_client_) in.Fail("anyClientId", "needs trustClient");
    format_ = in.Enum<IdFormat>("format", {{"uuid", IdFormat::kUuid}, {"hex", IdFormat::kHex}});
    response_ = in.Bool("response", true);
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    return x.request().Set(header_, IdOf(x)) ? sdk::kContinue : sdk::kFail;
  }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool /*end*/) const {
    if (response_) x.response().Set(header_, IdOf(x));
    return sdk::kContinue;
  }

 private:
  [[nodiscard]] std::string_view IdOf(sdk::Exchange x) const {
    if (const std::optional<std::string_view> id = x.Attribute(kRequestIdAttribute)) return *id;
    const std::string_view given = trust_client_ ? x.request().Get(header_).value_or("") : "";
    if (any_client_id_ ? !given.empty() : IsHarmless(given)) {
      x.SetAttribute(kRequestIdAttribute, given);
    } else {
      x.SetAttribute(kRequestIdAttribute, RandomId(format_).text());
    }
    return x.Attribute(kRequestIdAttribute).value_or("");
  }

  std::string header_;
  bool trust_client_ = false;
  bool any_client_id_ = false;
  IdFormat format_ = {};
  bool response_ = true;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<RequestId>(host); }

}  // namespace cuttle::filters::request_id
