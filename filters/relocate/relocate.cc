// Undoes a route's path rewrite in the backend's redirects and cookies.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "filters/common/client_scheme.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/relocate/prefixes.h"

namespace cuttle::filters::relocate {
namespace {

std::string ReadPrefix(const ConfigReader& in, std::string_view key) {
  const std::string given = in.String(key);
  // Any of these would end the path, in a URL or in a cookie.
  const auto ends_path = [](char c) {
    return absl::ascii_iscntrl(c) || absl::StrContains(" ?#;\\\"", c);
  };
  if (std::ranges::any_of(given, ends_path)) {
    in.Fail(key, "must be a path such as /shop, with no space and none of ? # ; \\ \"");
  }
  const size_t first = given.find_first_not_of('/');
  if (first == std::string::npos) return "";
  return absl::StrCat("/", given.substr(first, given.find_last_not_of('/') + 1 - first));
}

// Keeps each field of that name apart, and in its order.
template <typename Rewrite>
bool RewriteAll(sdk::Fields fields, std::string_view name, Rewrite rewrite) {
  if (!fields.Get(name)) return true;
  const std::vector<sdk::Header> headers = fields.All();
  fields.Remove(name);
  return std::ranges::all_of(headers, [&](const sdk::Header& header) {
    if (!absl::EqualsIgnoreCase(header.name, name)) return true;
    const std::optional<std::string> value = rewrite(header.value);
    return fields.Add(header.name, value ? *value : header.value);
  });
}

class Relocate : public Configured<Relocate> {
 public:
  Relocate(sdk::Config /*config*/, const ConfigReader& in) {
    prefixes_ = {ReadPrefix(in, "stripPrefix"), ReadPrefix(in, "addPrefix")};
    redirects_ = in.Bool("redirects", false);
    cookie_path_ = in.Bool("cookiePath", false);
  }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool /*end*/) const {
    // A redirect to a login page, say, already speaks of the paths outside.
    if (!x.Get(CUTTLE_CAUSE).empty()) return sdk::kContinue;
    const bool done = (!redirects_ || RewriteRedirects(x)) && (!cookie_path_ || RewriteCookies(x));
    return done ? sdk::kContinue : sdk::kFail;
  }

 private:
  [[nodiscard]] bool RewriteRedirects(sdk::Exchange x) const {
    const Hop hop{ClientScheme(x), x.Get(CUTTLE_AUTHORITY), x.Get(CUTTLE_BACKEND_AUTHORITY)};
    const auto url = [&](std::string_view value) { return prefixes_.InUrl(value, hop); };
    const auto refresh = [&](std::string_view value) { return prefixes_.InRefresh(value, hop); };
    return RewriteAll(x.response(), "location", url) &&
           RewriteAll(x.response(), "content-location", url) &&
           RewriteAll(x.response(), "refresh", refresh);
  }

  [[nodiscard]] bool RewriteCookies(sdk::Exchange x) const {
    return RewriteAll(x.response(), "set-cookie",
                      [&](std::string_view value) { return prefixes_.InCookie(value); });
  }

  Prefixes prefixes_;
  bool redirects_ = false;
  bool cookie_path_ = false;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Relocate>(host); }

}  // namespace cuttle::filters::relocate
