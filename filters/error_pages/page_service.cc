#include "filters/error_pages/page_service.h"

#include <tuple>

#include "absl/strings/str_cat.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::error_pages {

using namespace std::chrono_literals;

PageService::PageService(const ConfigReader& in)
    : selector_(in), path_(in.String("path", "/")), timeout_(in.Duration("timeout", 5s, 1ms, 60s)) {
  // The agent has made the filter's backend of these.
  for (const std::string_view key : {"name", "namespace", "port"}) std::ignore = in.Raw(key);
  if (!path_.starts_with('/') || !IsUrl("http://host" + path_)) in.Fail("path", "must be a path");
  const ConfigReader given = in.Object("headers");
  for (const std::string& name : given.Keys()) {
    if (!IsEditableHeader(name)) given.Fail(name, "is not a header that can be set");
    headers_.emplace_back(name, given.HeaderValue(name));
  }
  if (headers_.size() > 64) in.Fail("headers", "must have at most 64 names");
}

bool PageService::Ask(sdk::Exchange x, int status, std::string_view cause, bool passed) const {
  // A call-out would use more of what has run short.
  if (!selector_.Fits(status, cause) || cause == "overloaded" || cause == "out_of_resources") {
    return false;
  }
  const std::string_view authority = x.Get(CUTTLE_AUTHORITY);
  const std::string_view query = passed ? x.Get(CUTTLE_QUERY) : "";
  const std::string url = absl::StrCat("http://", authority.empty() ? "_" : authority, path_);
  const std::string code = absl::StrCat(status);
  const std::string uri = absl::StrCat(x.Get(CUTTLE_RAW_PATH), query.empty() ? "" : "?", query);
  sdk::Call call{.url = url,
                 .headers = {{"X-Code", code},
                             {"X-Original-URI", uri},
                             {"X-Forwarded-For", x.Get(CUTTLE_CLIENT_ADDRESS)}},
                 .timeout = timeout_,
                 .flags = CUTTLE_CALL_TO_BACKEND};
  if (const auto accept = x.request().Get("accept")) call.headers.push_back({"X-Format", *accept});
  for (const std::string_view name : {"Accept", "Accept-Language", "User-Agent", "X-Request-ID"}) {
    if (const auto value = x.request().Get(name)) call.headers.push_back({name, *value});
  }
  for (const auto& [name, value] : headers_) call.headers.push_back({name, value});
  return x.Start(call);
}

}  // namespace cuttle::filters::error_pages
