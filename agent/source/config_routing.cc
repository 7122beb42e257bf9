#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/model/object.h"
#include "agent/source/config_sections.h"
#include "common/url.h"
#include "re2/re2.h"

namespace cuttle::source {
namespace {

using namespace std::chrono_literals;

model::StringMap ReadStrings(const Key& key) {
  model::StringMap strings;
  for (const Key& entry : key.Entries()) {
    if (!entry.node().children.empty()) entry.Fail("must be text.");
    strings[entry.node().key] = entry.node().text;
  }
  return strings;
}

std::optional<model::UpstreamHealthCheck> ReadHealthCheck(const Key& key) {
  using enum model::UpstreamHealthCheck::Type;
  if (!key.present()) return std::nullopt;
  model::UpstreamHealthCheck check;
  key.Required("type").Choose(check.type, {{"http", kHttp}, {"tcp", kTcp}, {"grpc", kGrpc}});
  key.Optional("path").Read(check.path,
                            check.type == kHttp ? Form::kRequestTarget : Form::kHeaderValue);
  key.Required("interval").Read(check.interval);
  key.Required("timeout").Read(check.timeout);
  key["healthy_threshold"].Read(check.healthy_threshold, 1);
  key["unhealthy_threshold"].Read(check.unhealthy_threshold, 1);
  bool enabled = true;
  key["enabled"].Read(enabled);
  return enabled ? std::optional(check) : std::nullopt;
}

std::optional<model::UpstreamBreaker> ReadBreaker(const Key& key) {
  if (!key.present()) return std::nullopt;
  model::UpstreamBreaker breaker;
  const Key threshold = key.Required("error_threshold");
  if (double value = 0; threshold.Read(value)) {
    if (value <= 0 || value > 100) {
      threshold.Fail("must be a share up to 1, such as 0.5, or a percentage above 1, such as 50.");
    }
    breaker.failure_ratio = value > 1 ? value / 100 : value;
  }
  key.Required("min_requests").Read(breaker.min_requests, 0);
  breaker.min_requests = std::max(breaker.min_requests, 1U);
  key.Required("timeout").Read(breaker.open_duration);
  return breaker;
}

void ReadHost(const Key& key, std::string& out) {
  const std::string_view text = key.node().text;
  if (!absl::StrContains(text, ':')) {
    key.Read(out, Form::kHost);
    return;
  }
  out = model::CanonicalIp(Unbracketed(text)).value_or("");
  if (out.empty()) key.Fail("must be an IP address or a host name, with no scheme or port.");
}

model::Upstream ReadUpstream(const Key& key) {
  using enum model::Upstream::Strategy;
  model::Upstream upstream;
  for (const Key& item : key.Required("instances").Items()) {
    model::UpstreamTarget& target = upstream.targets.emplace_back();
    ReadHost(item.Required("host"), target.host);
    item.Required("port").Read(target.port, 1, 65535);
    item["weight"].Read(target.weight, 0);
    // A label for the reader of the file.
    item["id"];
    if (!ReadStrings(item["metadata"]).empty()) item["metadata"].Ignore("nothing routes by it.");
  }
  key["lb_policy"].Choose(upstream.strategy, {{"adaptive", kAdaptive},
                                              {"round_robin", kRoundRobin},
                                              {"least_conn", kLeastConnections},
                                              {"least_connections", kLeastConnections},
                                              {"weighted", kWeighted},
                                              {"weighted_round_robin", kWeighted},
                                              {"random", kRandom},
                                              {"ip_hash", kIpHash}});
  upstream.health_check = ReadHealthCheck(key["health_check"]);
  upstream.breaker = ReadBreaker(key["circuit_breaker"]);
  for (const Key& item : key["namespaces"].Items()) {
    item.Read(upstream.namespaces.emplace_back(),
              item.node().text == "*" ? Form::kText : Form::kNamespace);
  }
  return upstream;
}

std::optional<model::Cors> ReadCors(const Key& key, bool global) {
  if (!key.present()) return std::nullopt;
  model::Cors cors{.max_age = 3600};
  if (global) {
    cors.allow_methods = {"GET", "POST", "PUT", "DELETE", "OPTIONS"};
    key["exposed_headers"].Read(cors.expose_headers, Form::kHeaderName);
  } else {
    key["exposed_headers"].Ignore("only the top-level cors section has it.");
  }
  for (const Key& item : key["allowed_origins"].Items()) {
    static constexpr LazyRE2 kOrigin = {R"(\*|null|[[:alpha:]][-+.\w]*://(\*\.)?[-.\w:\[\]]+)"};
    if (RE2::FullMatch(item.node().text, *kOrigin)) {
      cors.allow_origins.push_back(item.node().text);
    } else {
      item.Ignore("it is not an origin, such as https://example.com, https://*.example.com or *.");
    }
  }
  key["allowed_methods"].Read(cors.allow_methods, Form::kHeaderName);
  key["allowed_headers"].Read(cors.allow_headers, Form::kHeaderName);
  key["max_age"].Read(cors.max_age, 0);
  key["allow_credentials"].Read(cors.allow_credentials);
  if (cors.allow_credentials && std::ranges::count(cors.allow_origins, "*") > 0) {
    key["allow_credentials"].Ignore(
        "with the origin *, any site could read a signed-in user's data. List the origins.");
    cors.allow_credentials = false;
  }
  return cors;
}

void ReadDestination(const Key& key, const model::StaticConfig& config, model::PathRoute& route) {
  if (const Key origin = key["upstream_origin"]; origin.present()) {
    origin.Read(route.upstream_origin, Form::kOrigin);
    if (route.upstream_origin.ends_with('/')) route.upstream_origin.pop_back();
    key["upstream"].Read(route.upstream);
  } else {
    ReadNameIn(key.Required("upstream"), "upstreams", config.upstreams, route.upstream);
  }
  key["tls_verify"].Read(route.tls_verify);
  key["strip_prefix"].Read(route.strip_prefix);
  key["add_prefix"].Read(route.add_prefix);
  if (!route.add_prefix.empty() && !route.add_prefix.starts_with('/'))
    route.add_prefix.insert(0, "/");
  key["path_mode"].Choose(route.passthrough, {{"strip", false}, {"passthrough", true}});
  key["rewrite_redirects"].Read(route.rewrite_redirects);
  key["rewrite_cookie_path"].Read(route.rewrite_cookie_path);
}

model::PathRoute ReadRoute(const Key& key, const model::StaticConfig& config) {
  model::PathRoute route;
  key.Required("path").Read(route.path, Form::kPath);
  key["methods"].Read(route.methods, Form::kMethod);
  key["priority"].Read(route.priority, INT32_MIN);
  ReadDestination(key, config, route);

  ReadNameIn(key["auth_provider"], "auth_providers", config.auth_providers, route.auth_provider);
  key["skip_auth"].Read(route.skip_auth);
  key["require_roles"].Read(route.require_roles);
  key["require_scopes"].Read(route.require_scopes);
  key["authz_rule"].Read(route.authz_rule, Form::kNonEmpty);
  const bool demands =
      !route.require_roles.empty() || !route.require_scopes.empty() || !route.authz_rule.empty();
  if (demands && route.skip_auth) {
    key["skip_auth"].Warn("turns off this route's roles, scopes and rule.");
  } else if (demands && route.auth_provider.empty() && config.auth.default_provider.empty()) {
    key.Warn("has roles, scopes or a rule but no provider, so it answers 500. Set auth_provider.");
  }

  key["timeout"].Read(route.timeout);
  key["retries"].Ignore("Octopus never read it, and these routes have a fixed retry policy.");
  if (const Key limit = key["rate_limit"]; limit.present()) {
    route.rate_limit = model::RateLimit();
    limit.Required("requests_per_window").Read(route.rate_limit->requests, 0);
    limit.Required("window_size").Read(route.rate_limit->window, 1ms, 24h * 366);
  }
  route.metadata = ReadStrings(key["metadata"]);
  route.cors = ReadCors(key["cors"], /*global=*/false);
  return route;
}

void ReadScript(const Key& key, model::Plugin& plugin) {
  std::string language;
  key["language"].ChooseWord(language, {"rhai"});
  key["on_request"].Read(plugin.on_request);
  key["on_response"].Read(plugin.on_response);
  key["continue_on_error"].Read(plugin.continue_on_error);
  if (int milliseconds = 0; key["timeout_ms"].Read(milliseconds, 1)) {
    plugin.timeout = std::min<model::Duration>(model::Duration(milliseconds), 1s);
    if (milliseconds > 1000) key["timeout_ms"].Warn("a script may run for at most 1000 ms.");
  }
  const Key code = key["code"];
  const Key path = key["path"];
  if (code.present()) {
    code.Read(plugin.code);
    path.Ignore("code comes first.");
  } else if (!path.present()) {
    key.Fail("needs code, or the path of a file.");
  } else if (plugin.enabled) {
    path.ReadFile(plugin.code);
  }
}

// Nothing for a type that we cannot load, so that a route which names it fails closed.
std::optional<model::Plugin> ReadPlugin(const Key& key) {
  model::Plugin plugin{.place = key.place()};
  key.Required("name").Read(plugin.name, Form::kNonEmpty);
  key["enabled"].Read(plugin.enabled);
  key["global"].Read(plugin.global);
  key["priority"].Read(plugin.priority, INT32_MIN);
  plugin.has_variable = key["config"].HasVariable();
  std::string type = "static";
  key["plugin_type"].ChooseWord(type, {"script", "filter", "static", "dynamic", "wasm"});
  if (type == "script") {
    ReadScript(key.Required("config"), plugin);
  } else if (type == "filter") {
    plugin.type = model::Plugin::Type::kFilter;
    if (!key["config"].Entries().empty()) plugin.config = model::ToJson(key["config"].node());
    for (const Key& entry : key["credentials"].Entries()) {
      entry.Read(plugin.credentials[entry.node().key]);
    }
  } else {
    const Key config = key["config"];
    const bool is_script =
        config.node().Find("code") != nullptr || config.node().Find("path") != nullptr;
    if (plugin.enabled && is_script && !key["plugin_type"].present()) {
      key["plugin_type"].Fail("is missing, so this script would not run. Set it to script.");
    } else if (plugin.enabled) {
      key.Ignore(absl::StrCat("the plugin ", plugin.name, " is of type ", type,
                              ", and only the types script and filter are run."));
    }
    return std::nullopt;
  }
  return plugin;
}

}  // namespace

void ReadRoutingSections(const Key& root, model::StaticConfig& config) {
  constexpr std::string_view kRepeated = "is already the name of an earlier item. Rename one.";
  for (const Key& item : root["upstreams"].Items()) {
    std::string name;
    const bool named = item.Required("name").Read(name, Form::kNonEmpty);
    if (!config.upstreams.emplace(name, ReadUpstream(item)).second && named) {
      item["name"].Fail(kRepeated);
    }
  }
  config.cors = ReadCors(root["cors"], /*global=*/true);

  for (const Key& item : root["routes"].Items()) {
    config.routes.push_back({ReadRoute(item, config), item.place()});
  }
  if (!config.routes.empty() && root.node()["gateway"]["listen"].is_null()) {
    root["routes"].Fail("have no port to be served on. Set gateway.listen.");
  }

  std::set<std::string> names;
  for (const Key& item : root["plugins"].Items()) {
    std::optional<model::Plugin> plugin = ReadPlugin(item);
    if (!plugin) continue;
    if (!names.insert(plugin->name).second) item["name"].Fail(kRepeated);
    config.plugins.push_back(*std::move(plugin));
  }
  std::ranges::stable_sort(config.plugins, std::greater(), &model::Plugin::priority);
}

}  // namespace cuttle::source
