#include "agent/translate/ingress/rewrites/redirects.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/model/static_config.h"
#include "agent/translate/ingress/common/pcre.h"
#include "filters/variables/text.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

// The backend of unknown hosts is neither redirected nor rewritten.
bool IsCatchAll(const Location& location) {
  return location.role == Location::Role::kDefault &&
         location.server.hostname == model::kDefaultHost;
}

// Empty if it is unset or bad. To pass over it would serve what it was to keep from clients.
std::string_view ReadTarget(const OptionReader& options, std::string_view name,
                            const KnownVariables& variables) {
  static const LazyRE2 kOneWord = {R"([^\x00-\x20\x7f]*)", RE2::Latin1};
  const std::string_view target = options.Text(name);
  if (!RE2::FullMatch(target, *kOneWord)) {
    options.Strict().BadValue(name, "a path or a URL");
  } else if (const absl::Status status = variables.CheckInStep(target); !status.ok()) {
    options.NotUnderstood(name, status.message(), "Correct it.");
  } else {
    return target;
  }
  return "";
}

// Sets $1 to the request's path and query, without a final slash.
model::Node WithoutFinalSlash() { return Matches("$request_uri", "(?s)^(.*?)/?$"); }

int OwnRedirectCode(const Server& server) {
  int code = 0;
  const std::string_view word =
      server.config.Word("http-redirect-code", {"301", "302", "307", "308"});
  return absl::SimpleAtoi(word, &code) ? code : 308;
}

void AddFixedRedirect(const OptionReader& annotations, const KnownVariables& variables,
                      Nodes& steps) {
  const bool temporal = annotations.Has("temporal-redirect");
  const std::string_view name = temporal ? "temporal-redirect" : "permanent-redirect";
  const std::string_view url = ReadTarget(annotations, name, variables);
  if (url.empty()) return;
  if (!IsAbsoluteTarget(url) && !url.starts_with('/')) {
    return annotations.Strict().BadValue(name, "a URL that starts with http:// or https://");
  }
  const std::optional<int64_t> code =
      annotations.Number(absl::StrCat(name, "-code"), 300, temporal ? 307 : 308);
  steps.push_back(ReturnStep(code.value_or(temporal ? 302 : 301), url));
}

void AddRewriteTarget(const Location& location, const KnownVariables& variables, Nodes& steps) {
  const std::string_view target = ReadTarget(location.annotations, "rewrite-target", variables);
  if (target.empty()) return;
  // ingress-nginx leaves it unanchored. A lookahead needs the anchor, which the location has too.
  absl::StatusOr<v1::PathSearch> search = ToPathSearch(location.path, /*any_case=*/true);
  if (!search.ok()) search = ToPathSearch("^" + location.path, /*any_case=*/true);
  // Otherwise the path itself has been refused.
  if (search.ok()) steps.push_back(RewriteStep(*search, target, "break"));
}

}  // namespace

Nodes AppRootSteps(Server& server, const KnownVariables& variables) {
  const OptionReader annotations = server.HostWide("app-root");
  const std::string_view root = annotations.Text("app-root");
  if (root.empty()) return {};
  static const LazyRE2 kPath = {R"(/[^\x00-\x20\x7f]*)", RE2::Latin1};
  if (!RE2::FullMatch(root, *kPath) || !variables.Check(root).ok()) {
    annotations.BadValue("app-root", "a path that starts with /");
    return {};
  }
  return {When({Equals("$uri", "/")}, ReturnStep(302, absl::StrCat("$scheme://$http_host", root)))};
}

bool HasRewriteTarget(const Location& location) {
  return location.annotations.Text("rewrite-target", location.path) != location.path &&
         !IsCatchAll(location);
}

Nodes RedirectSteps(Location& location, const KnownVariables& variables) {
  using filters::variables::Quote;
  if (location.role == Location::Role::kAddSlash) {
    return {ReturnStep(301, absl::StrCat(Quote(location.path), "/$is_args$args"))};
  }
  if (location.role == Location::Role::kWwwRedirect) {
    const std::string url =
        absl::StrCat("$pass_access_scheme://", Quote(location.server.host.target), ":$pass_port$1");
    return {When({WithoutFinalSlash()}, ReturnStep(OwnRedirectCode(location.server), url))};
  }
  Nodes steps;
  if (!IsCatchAll(location)) AddFixedRedirect(location.annotations, variables, steps);
  if (HasRewriteTarget(location)) AddRewriteTarget(location, variables, steps);
  return steps;
}

Nodes HttpsRedirectSteps(const Location& location) {
  if (!location.forwards() || IsCatchAll(location)) return {};
  const auto flag = [&](std::string_view name, bool fallback) {
    return location.annotations.Flag(name, location.server.config.Flag(name, fallback));
  };
  const bool with_tls = flag("ssl-redirect", true) && location.server.has_tls();
  if (!flag("force-ssl-redirect", false) && !with_tls) return {};
  const OptionReader& config = location.server.config;
  std::vector<std::string_view> exempt = config.List("no-tls-redirect-locations");
  if (!config.all().contains("no-tls-redirect-locations")) exempt = {"/.well-known/acme-challenge"};
  if (std::ranges::any_of(exempt, [&](auto start) { return location.path.starts_with(start); })) {
    return {};
  }

  std::string url = "https://${best_host}";
  if (flag("use-port-in-redirects", false)) {
    absl::StrAppend(&url, ":", location.view.config().ingress.https_port);
  }
  Nodes conditions = {Equals("$pass_access_scheme", "http")};
  const bool keeps_slash = flag("preserve-trailing-slash", false);
  if (!keeps_slash) conditions.push_back(WithoutFinalSlash());
  url += keeps_slash ? "$request_uri" : "$1";
  return {When(conditions, ReturnStep(OwnRedirectCode(location.server), url))};
}

std::string RedirectBase(const Server& server, const OptionReader& annotations) {
  if (annotations.Flag("relative-redirects") || server.config.Flag("relative-redirects")) return "";
  const model::IngressConfig& config = server.view.config().ingress;
  const bool with_port =
      annotations.Flag("use-port-in-redirects", server.config.Flag("use-port-in-redirects")) &&
      (config.http_port != 80 || config.https_port != 443);
  return with_port ? "$scheme://$host:$server_port" : "$scheme://$host";
}

}  // namespace cuttle::translate::ingress
