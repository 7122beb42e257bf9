#include "agent/translate/ingress/guards/auth_url.h"

#include <algorithm>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/translate/ingress/common/service.h"
#include "agent/translate/ingress/common/sharing.h"
#include "common/url.h"
#include "filters/variables/text.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

// Whether the option leaves it to the backend alone to answer a request for its path.
bool OnlyCarriesRequests(std::string_view option) {
  constexpr std::string_view kHarmless[] = {
      "affinity",        "client-body-",   "cors-",          "enable-access-log",
      "enable-cors",     "enable-global-", "enable-opentel", "force-ssl-redirect",
      "limit-",          "load-balance",   "proxy-",         "service-upstream",
      "session-cookie-", "ssl-ciphers",    "ssl-redirect",   "upstream-hash-",
      "use-regex"};
  return std::ranges::any_of(kHarmless, [&](auto prefix) { return option.starts_with(prefix); });
}

// Whether a request for one of the Ingress's paths reaches its Service as it is.
bool ForwardsPlainly(const model::Object& object, const Server& server) {
  if (server.host.annotated_by.contains("server-snippet") || server.config.Has("server-snippet") ||
      server.config.Has("location-snippet") || !server.view.PoliciesOn(object.key).empty()) {
    return false;
  }
  const auto& ingress = object.as<model::Ingress>();
  const bool global_auth = server.config.Has("global-auth-url") &&
                           model::ParseNginxFlag(ingress.Annotation("enable-global-auth")) != false;
  return !global_auth && std::ranges::all_of(ingress.annotations, [](const auto& annotation) {
    return OnlyCarriesRequests(annotation.first) ||
           (annotation.first == "backend-protocol" && annotation.second == "HTTP");
  });
}

struct ServingPath {
  const model::Object* ingress = nullptr;
  const model::IngressPath* path = nullptr;
};

// Whether the path may take a request for `wanted`. In regex mode that is judged by its start.
bool MayTake(const model::IngressPath& path, std::string_view wanted, bool regex_mode) {
  const std::string_view text = path.path;
  if (regex_mode) {
    const size_t end = text.find_first_of(R"(\.^$|()[]*+?{})");
    if (end == text.npos) return absl::StartsWithIgnoreCase(wanted, text);
    const size_t sure = absl::StrContains(text, '|') ? 0 : std::max<size_t>(end, 1) - 1;
    return absl::StartsWithIgnoreCase(wanted, text.substr(0, sure));
  }
  if (path.exact) return wanted == text;
  return absl::ConsumePrefix(&wanted, absl::StripSuffix(text, "/")) &&
         (wanted.empty() || wanted.starts_with('/'));
}

// The path of the host that takes a request for `target`. Empty if there is none, or if only
// running a regular expression could tell.
ServingPath FindServingPath(const Location& location, std::string_view target) {
  static const LazyRE2 kPlainPath = {R"((/[-\w~][-.\w~]*)*/?)"};
  std::string_view wanted = target.substr(0, target.find('?'));
  if (!RE2::FullMatch(wanted, *kPlainPath)) return {};
  if (wanted.empty()) wanted = "/";
  const Server& server = location.server;
  const bool regex_mode = server.host.regex_mode;
  const auto rank = [&](const model::IngressPath& path) {
    return std::pair(path.exact && !regex_mode, path.path.size());
  };
  ServingPath best;
  for (const model::ObjectPtr& object : location.view.IngressesNaming(server.hostname)) {
    const auto& ingress = object->as<model::Ingress>();
    const auto entries = ingress.hosts.find(server.hostname);
    if (entries == ingress.hosts.end() || ingress.IsOn("canary") ||
        !IsServed(*object, location.view) || !MayUse(server.host, *object, location.view)) {
      continue;
    }
    for (const size_t rule : entries->second.rules) {
      for (const model::IngressPath& path : ingress.rules[rule].paths) {
        if (!MayTake(path, wanted, regex_mode)) continue;
        if (best.path == nullptr || rank(path) > rank(*best.path) ||
            (rank(path) == rank(*best.path) && IsOlder(*object, *best.ingress))) {
          best = {object.get(), &path};
        }
      }
    }
  }
  const bool sure =
      best.path != nullptr && (!regex_mode || absl::StartsWithIgnoreCase(wanted, best.path->path));
  return sure ? best : ServingPath();
}

// The origin of the Service behind a path of the location's own host. Asking that spares the trip
// through DNS and the load balancer, to a name that a tenant may not call.
std::optional<std::string> OriginBehind(const ServingPath& serving, Location& location) {
  const auto [ingress, path] = serving;
  if (ingress == nullptr || !ForwardsPlainly(*ingress, location.server)) return std::nullopt;
  const model::ObjectKey key{model::Kind::kService, ingress->key.ns, path->backend.service};
  Problems unresolved;
  const BackendForm backend = ServiceBackend({location.ingress, location.field, kPathsAnswer500},
                                             key, path->backend.port, location.view, unresolved);
  if (!unresolved.empty()) return std::nullopt;
  int port = std::get<BackendRef>(backend.target).port;

  const auto& service = location.view.Get(key)->as<model::Service>();
  std::string host = service.external_name;
  if (host.empty() && !service.cluster_ips.empty()) host = service.cluster_ips.front();
  if (host.empty() || host == "None") {
    // The name of a headless Service leads straight to its pods.
    host = absl::StrCat(key.name, ".", key.ns, ".svc");
    const auto declared = std::ranges::find(service.ports, port, &model::Port::number);
    if (int number = 0; absl::SimpleAtoi(declared->target, &number)) port = number;
  }
  return absl::StrCat("http://", JoinHostPort(host, port));
}

}  // namespace

std::string WithLocationVariables(std::string_view text, const Location& location) {
  using Part = filters::variables::Text::Part;
  const absl::StatusOr<filters::variables::Text> parsed = filters::variables::Text::Parse(text);
  // The filter's check of its config says what is wrong.
  if (!parsed.ok()) return std::string(text);
  const model::IngressBackend backend =
      location.backend != nullptr ? *location.backend : model::IngressBackend();
  const std::string upstream =
      absl::StrCat(location.ingress.key.ns, "-", backend.service, "-", backend.port);
  const std::pair<std::string_view, std::string_view> values[] = {
      {"proxy_upstream_name", upstream},
      {"namespace", location.ingress.key.ns},
      {"ingress_name", location.ingress.key.name},
      {"service_name", backend.service},
      {"service_port", backend.port},
      {"location_path", location.path}};
  std::string result;
  for (const Part& part : parsed->parts()) {
    const auto* known = std::ranges::find(values, part.name, [](auto& pair) { return pair.first; });
    if (part.kind == Part::Kind::kLiteral) {
      result += filters::variables::Quote(part.name);
    } else if (known != std::end(values)) {
      result += filters::variables::Quote(known->second);
    } else if (part.kind == Part::Kind::kGroup) {
      absl::StrAppend(&result, "$", part.name);
    } else {
      absl::StrAppend(&result, "${", part.name, "}");
    }
  }
  return result;
}

std::optional<AuthUrl> ReadAuthUrl(Location& location, const OptionReader& options,
                                   std::string_view name) {
  static const LazyRE2 kUrl = {
      R"((https?|\$\{(?:pass_access_)?scheme\})://)"
      R"((\$\{(?:host|http_host|best_http_host|server_name)\}|[-.\w]+|\[[[:xdigit:]:.]+\]))"
      R"((:\d{1,5})?((?:[/?]|\$\{(?:request_uri|uri)\})[^\s#]*)?)"};
  const std::string written(options.Text(name));
  std::string scheme;
  std::string host;
  std::string port;
  AuthUrl url;
  if (!RE2::FullMatch(WithLocationVariables(written, location), *kUrl, &scheme, &host, &port,
                      &url.target)) {
    options.Broken(name, "it is not a URL whose host is a name, an address or $host",
                   "Write it as http://SERVICE.NAMESPACE.svc/PATH.");
    return std::nullopt;
  }
  const std::string& hostname = location.server.hostname;
  const bool own_host = host.starts_with('$') || absl::EqualsIgnoreCase(host, hostname);
  // The administrator's own URL must not come to lead to a tenant's Service.
  const bool fixed = options.source() != &location.ingress && !host.starts_with('$');
  if (own_host && !fixed && port.empty()) {
    const ServingPath serving = FindServingPath(location, url.target);
    if (serving.path != nullptr && &serving.path->backend == location.backend) {
      options.Broken(name, "it leads to a path that it guards, so the question would never end",
                     "Serve the auth service's path from an Ingress that it does not guard.");
      return std::nullopt;
    }
    if (std::optional<std::string> origin = OriginBehind(serving, location)) {
      url.origin = *std::move(origin);
      url.from_ingress = true;
      return url;
    }
  }
  if (host.starts_with('$')) {
    if (hostname.starts_with('*') || hostname == model::kDefaultHost) {
      options.Broken(name, "a client could choose its host",
                     "Name the Service, as in http://SERVICE.NAMESPACE.svc/PATH.");
      return std::nullopt;
    }
    host = hostname;
  }
  if (scheme.starts_with('$')) scheme = location.server.has_tls() ? "https" : "http";
  url.origin = absl::StrCat(scheme, "://", host, port);
  url.from_ingress = !absl::StartsWith(written.substr(written.find("://") + 3), host);
  return url;
}

}  // namespace cuttle::translate::ingress
