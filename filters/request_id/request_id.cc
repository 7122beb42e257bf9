// Gives each request an id, for the backend, the client and later filters.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/numeric/int128.h"
#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::request_id {
namespace {

constexpr std::string_view kAttribute = "request.id";

std::array<char, 36> RandomUuid() {
  constexpr std::string_view kPattern = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
  constexpr std::string_view kDigits = "0123456789abcdef";
  thread_local absl::BitGen random;
  absl::uint128 bits = absl::MakeUint128(random(), random());
  std::array<char, kPattern.size()> uuid;
  std::ranges::transform(kPattern, uuid.begin(), [&](char place) {
    if (place != 'x' && place != 'y') return place;
    const uint64_t digit = absl::Uint128Low64(bits) % 16;
    bits >>= 4;
    return kDigits[place == 'x' ? digit : 8 + (digit % 4)];
  });
  return uuid;
}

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
    if (const std::optional<std::string_view> id = x.Attribute(kAttribute)) return *id;
    const std::string_view given = trust_client_ ? x.request().Get(header_).value_or("") : "";
    if (IsHarmless(given)) {
      x.SetAttribute(kAttribute, given);
    } else {
      const auto uuid = RandomUuid();
      x.SetAttribute(kAttribute, {uuid.data(), uuid.size()});
    }
    return x.Attribute(kAttribute).value_or("");
  }

  std::string header_;
  bool trust_client_ = false;
  bool response_ = true;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<RequestId>(host); }

}  // namespace cuttle::filters::request_id
