// Rewrites the URLs, paths and domains in a backend's redirects and cookies.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "filters/common/client_scheme.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/relocate/prefixes.h"
#include "filters/relocate/replacements.h"
#include "filters/relocate/values.h"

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

// The fields of one name, with their new values.
struct Rewritten {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string>> fields;
};

class Relocate : public Configured<Relocate> {
 public:
  Relocate(sdk::Config /*config*/, const ConfigReader& in)
      : prefixes_{ReadPrefix(in, "stripPrefix"), ReadPrefix(in, "addPrefix")},
        redirects_(in.Bool("redirects", false)),
        cookie_path_(in.Bool("cookiePath", false)),
        urls_(in, "replaceRedirects", Replacements::Match::kPrefix),
        domains_(in, "replaceCookieDomains", Replacements::Match::kDomain),
        paths_(in, "replaceCookiePaths", Replacements::Match::kPrefix),
        redirect_base_(in) {}

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool /*end*/) const {
    // A redirect to a login page, say, already speaks of the paths outside.
    if (!x.Get(CUTTLE_CAUSE).empty()) return sdk::kContinue;
    variables::Scope scope(x);
    std::vector<Rewritten> all;
    if (redirects_ || !urls_.empty()) RewriteRedirects(x, scope, all);
    if (cookie_path_ || !domains_.empty() || !paths_.empty()) RewriteCookies(x, scope, all);
    if (scope.interrupted()) return scope.Interruption();
    for (const Rewritten& rewritten : all) {
      x.response().Remove(rewritten.name);
      for (const auto& [name, value] : rewritten.fields) {
        if (!x.response().Add(name, value)) return sdk::kFail;
      }
    }
    return sdk::kContinue;
  }

  sdk::Verdict OnResume(sdk::Exchange x) const { return OnResponseHead(x, /*end=*/false); }

 private:
  // Keeps each field of that name apart, and in its order.
  static void Rewrite(sdk::Exchange x, std::string_view name, Change change,
                      std::vector<Rewritten>& all) {
    if (!x.response().Get(name)) return;
    Rewritten& rewritten = all.emplace_back(name);
    for (const sdk::Header& header : x.response().All()) {
      if (!absl::EqualsIgnoreCase(header.name, name)) continue;
      rewritten.fields.emplace_back(header.name,
                                    change(header.value).value_or(std::string(header.value)));
    }
  }

  void RewriteRedirects(sdk::Exchange x, variables::Scope& scope,
                        std::vector<Rewritten>& all) const {
    const Hop hop{ClientScheme(x), x.Get(CUTTLE_AUTHORITY), x.Get(CUTTLE_BACKEND_AUTHORITY)};
    const auto prefix = [&](std::string_view url) {
      return redirects_ ? prefixes_.InUrl(url, hop) : std::nullopt;
    };
    const auto location = [&](std::string_view url) -> std::optional<std::string> {
      const std::optional<std::string> replaced = urls_.Apply(url, scope);
      return replaced ? redirect_base_.Resolve(*replaced, scope) : prefix(url);
    };
    const auto refresh = [&](std::string_view value) {
      return ChangeRefreshUrl(value, [&](std::string_view url) {
        const std::optional<std::string> replaced = urls_.Apply(url, scope);
        return replaced ? replaced : prefix(url);
      });
    };
    Rewrite(x, "location", location, all);
    Rewrite(x, "content-location", prefix, all);
    Rewrite(x, "refresh", refresh, all);
  }

  void RewriteCookies(sdk::Exchange x, variables::Scope& scope, std::vector<Rewritten>& all) const {
    // A variable must not add an attribute.
    const auto replace = [&](const Replacements& list, std::string_view value) {
      std::optional<std::string> replaced = list.Apply(value, scope);
      if (replaced) absl::StrReplaceAll({{";", "%3B"}}, &*replaced);
      return replaced;
    };
    const auto domain = [&](std::string_view value) { return replace(domains_, value); };
    const auto path = [&](std::string_view value) {
      const std::optional<std::string> replaced = replace(paths_, value);
      return replaced || !cookie_path_ ? replaced : prefixes_.InCookiePath(value);
    };
    const auto cookie = [&](std::string_view value) -> std::optional<std::string> {
      const std::string moved =
          ChangeCookieAttribute(value, "domain", domain).value_or(std::string(value));
      return ChangeCookieAttribute(moved, "path", path).value_or(moved);
    };
    Rewrite(x, "set-cookie", cookie, all);
  }

  const Prefixes prefixes_;
  const bool redirects_;
  const bool cookie_path_;
  const Replacements urls_;
  const Replacements domains_;
  const Replacements paths_;
  const variables::RedirectBase redirect_base_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Relocate>(host); }

}  // namespace cuttle::filters::relocate
