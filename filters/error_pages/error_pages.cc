// Gives a fixed reply, or replaces the bodies of responses by status and cause, with a page of the
// config or one from a Service.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"
#include "filters/common/representation.h"
#include "filters/error_pages/page_service.h"
#include "filters/error_pages/selector.h"

namespace cuttle::filters::error_pages {
namespace {

constexpr size_t kMaxBodyBytes = 1 << 20;
constexpr size_t kMaxHeaders = 64;

constexpr auto kHeadersOfTheOldBody = std::to_array<std::string_view>(
    {"content-disposition", "content-encoding", "content-language", "content-location",
     "content-range", "content-type", "etag", "last-modified"});

bool AllowsBody(int status) { return status != 204 && status != 205 && status != 304; }

struct Content {
  explicit Content(const ConfigReader& in)
      : status(in.Int("status", 0, kFirstStatus, kLastStatus)), body(in.String("body")) {
    if (body.size() > kMaxBodyBytes) in.Fail("body", "must be at most 1 MiB");
    if (!body.empty() && !AllowsBody(status)) in.Fail("body", "must be empty with this status");
    std::string type = in.HeaderValue("contentType", "text/plain; charset=utf-8");
    if (!type.empty()) headers.emplace_back("content-type", std::move(type));

    const ConfigReader given = in.Object("headers");
    const std::vector<std::string> names = given.Keys();
    if (names.size() > kMaxHeaders) in.Fail("headers", "must have at most 64 names");
    for (const std::string& name : names) {
      if (!IsEditableHeader(name)) given.Fail(name, "is not a header that can be set");
      if (absl::EqualsIgnoreCase(name, "content-type")) given.Fail(name, "use contentType instead");
      headers.emplace_back(name, given.HeaderValue(name));
      if (absl::EqualsIgnoreCase(name, "location") && HasPlaceholder(headers.back().second)) {
        given.Fail(name, kNoPlaceholders);
      }
    }
  }

  // Zero if none was given.
  int status;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

struct Page {
  explicit Page(const ConfigReader& in) : selector(in), content(in) {}

  Selector selector;
  Content content;
};

void ForgetBody(sdk::Fields response) {
  for (const std::string_view name : kHeadersOfTheBytes) response.Remove(name);
  for (const std::string_view name : kHeadersOfTheOldBody) response.Remove(name);
}

sdk::Verdict Replace(sdk::Exchange x, const Content& content) {
  if (!AllowsBody(content.status == 0 ? x.status() : content.status) && !content.body.empty()) {
    return sdk::kContinue;
  }
  const sdk::Fields response = x.response();
  ForgetBody(response);
  for (const auto& [name, value] : content.headers) {
    if (!response.Set(name, value)) return sdk::kFail;
  }
  if (content.status != 0 && !x.SetStatus(content.status)) return sdk::kFail;
  return x.SetBody(content.body) ? sdk::kContinue : sdk::kFail;
}

class ErrorPages : public Configured<ErrorPages> {
 public:
  struct State {
    bool saw_request = false;
  };

  ErrorPages(sdk::Config /*config*/, const ConfigReader& in) {
    if (in.Has("reply")) reply_.emplace(in.Object("reply"));
    for (const ConfigReader& page : in.Objects("pages")) pages_.emplace_back(page);
    if (in.Has("service")) service_.emplace(in.Object("service"));
    if (!reply_ && pages_.empty() && !service_) in.Fail("", "needs reply or pages, or a service");
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    x.state<State>().saw_request = true;
    if (!reply_) return sdk::kContinue;
    std::vector<sdk::Header> headers;
    headers.reserve(reply_->headers.size());
    for (const auto& [name, value] : reply_->headers) headers.push_back({name, value});
    return x.Reply(reply_->status == 0 ? 200 : reply_->status, headers, reply_->body);
  }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool /*end*/) const {
    const int status = x.status();
    if (status < kFirstStatus || status > kLastStatus) return sdk::kContinue;
    const std::string_view cause = x.Get(CUTTLE_CAUSE);
    const bool saw_request = x.state<State>().saw_request;
    const auto page =
        std::ranges::find_if(pages_, [&](const Page& p) { return p.selector.Fits(status, cause); });
    if ((page == pages_.end() && !service_) || (reply_ && saw_request) ||
        IsGrpc(x.request().Get("content-type").value_or(""))) {
      return sdk::kContinue;
    }
    if (page != pages_.end()) return Replace(x, page->content);
    return service_->Ask(x, status, cause, saw_request) ? sdk::kPause : sdk::kContinue;
  }

  // The response is edited and not replaced, so that it keeps what earlier filters have added.
  sdk::Verdict OnCallDone(sdk::Exchange x, uint64_t /*tag*/, const sdk::CallResult& page) const {
    if (page.status < kFirstStatus || page.status > kLastStatus) return sdk::kContinue;
    const sdk::Fields response = x.response();
    ForgetBody(response);
    const auto passes = [](std::string_view name) {
      return IsEditableHeader(name) && !absl::EqualsIgnoreCase(name, "server");
    };
    for (const auto& [name, value] : page.headers) {
      if (passes(name) && !absl::EqualsIgnoreCase(name, "set-cookie")) response.Remove(name);
    }
    for (const auto& [name, value] : page.headers) {
      if (passes(name) && !response.Add(name, value)) return sdk::kFail;
    }
    return x.SetStatus(page.status) && x.SetBody(page.body) ? sdk::kContinue : sdk::kFail;
  }

 private:
  std::optional<Content> reply_;
  std::vector<Page> pages_;
  std::optional<PageService> service_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<ErrorPages>(host); }

}  // namespace cuttle::filters::error_pages
