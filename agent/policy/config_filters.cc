#include "agent/policy/config_filters.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"

namespace cuttle::policy {
namespace {

using namespace std::chrono_literals;
using model::Bool;
using model::Integer;
using model::Map;
using model::Node;
using model::String;
using model::StringList;
using model::Time;

Node ErrorFormat(const model::AuthConfig& auth) {
  return String(auth.text_errors ? "text" : "json");
}

// A filter while its config is being written.
class Draft {
 public:
  explicit Draft(std::string_view id) { filter_.set_id(id); }

  void Set(std::string_view key, Node value) { model::Set(config_, key, std::move(value)); }
  // These two leave out what is empty.
  void Set(std::string_view key, const std::string& text) {
    if (!text.empty()) Set(key, String(text));
  }
  void Set(std::string_view key, const std::vector<std::string>& list) {
    if (!list.empty()) Set(key, StringList(list));
  }

  // Returns the name, for the config to hold.
  Node Credential(std::string_view name, std::string_view value) {
    v1::Filter::Credential& credential = *filter_.add_credentials();
    credential.set_name(name);
    credential.set_value(value);
    return String(name);
  }

  // Lets the filter keep a request waiting for this long, and returns it for the config.
  Node Timeout(model::Duration timeout) {
    if (timeout > 9s) {
      filter_.mutable_pause_timeout()->set_seconds(
          std::chrono::ceil<std::chrono::seconds>(timeout).count() + 1);
    }
    return Time(timeout);
  }

  v1::Filter Finish() && {
    filter_.set_config(model::ToJson(config_));
    return std::move(filter_);
  }

 private:
  v1::Filter filter_;
  Node config_ = Map({});
};

void SetBearer(const model::BearerConfig& bearer, Draft& draft) {
  if (!bearer.audience.empty()) draft.Set("audiences", model::List({String(bearer.audience)}));
  draft.Set("types", bearer.types);
  draft.Set("token", Map({{"header", String(bearer.header)}, {"prefix", String(bearer.prefix)}}));
}

// What each type of provider has of its own.
struct ProviderKeys {
  Draft operator()(const model::JwtProvider& jwt) const {
    Draft draft("jwt");
    if (jwt.algorithm.starts_with("HS")) {
      draft.Set("secretCredential", draft.Credential("secret", jwt.key));
    } else {
      draft.Set("publicKey", String(jwt.key));
    }
    draft.Set("algorithms", model::List({String(jwt.algorithm)}));
    draft.Set("issuer", jwt.issuer);
    SetBearer(jwt.bearer, draft);
    return draft;
  }

  Draft operator()(const model::OidcProvider& oidc) const {
    Draft draft("jwt");
    draft.Set("issuer", oidc.issuer_url);
    draft.Set("discovery", Bool(true));
    draft.Set("refresh", Map({{"interval", Time(oidc.jwks_refresh_interval)}}));
    if (!oidc.jwks_token.empty()) {
      draft.Set("jwksTokenCredential", draft.Credential("token", oidc.jwks_token));
    }
    draft.Set("requiredScopes", oidc.required_scopes);
    SetBearer(oidc.bearer, draft);
    return draft;
  }

  Draft operator()(const model::ApiKeyProvider& provider) const {
    Draft draft("api_key");
    draft.Set("header", provider.header);
    draft.Set("queryParameter", provider.query_parameter);
    Node keys = model::List({});
    for (const model::ApiKeyProvider::Key& key : provider.keys) {
      Node entry =
          Map({{"name", String(key.name)},
               {"keyCredential", draft.Credential(absl::StrCat(keys.children.size()), key.key)},
               {"scopes", StringList(key.scopes)}});
      if (key.requests_per_minute) {
        model::Set(entry, "requestsPerMinute", Integer(*key.requests_per_minute));
      }
      keys.children.push_back(std::move(entry));
    }
    draft.Set("keys", std::move(keys));
    if (!provider.external_validator.empty()) {
      draft.Set("validator", Map({{"url", String(provider.external_validator)}}));
    }
    return draft;
  }

  Draft operator()(const model::ForwardAuthProvider& provider) const {
    Draft draft("forward_auth");
    draft.Set("url", provider.endpoint);
    draft.Set("requestHeaders", StringList(provider.forward_headers));
    draft.Set("responseHeaders", StringList(provider.response_headers));
    draft.Set("relayDenials", Bool(false));
    if (provider.session_cookies)
      draft.Set("sessionCookies", StringList(*provider.session_cookies));
    draft.Set("timeout", draft.Timeout(provider.timeout));
    return draft;
  }

  Draft operator()(const model::MtlsProvider& provider) const {
    Draft draft("mtls");
    draft.Set("caCertificates", provider.client_cas);
    if (!provider.common_name_as_principal) {
      draft.Set("identity", String("none"));
      return draft;
    }
    Node roles = Map({});
    for (const auto& [pattern, names] : provider.roles_by_common_name) {
      model::Set(roles, pattern, StringList(names));
    }
    draft.Set("roles", std::move(roles));
    return draft;
  }

  Draft operator()(const model::IntrospectionProvider& provider) const {
    Draft draft("introspection");
    draft.Set("url", provider.endpoint);
    draft.Set("clientId", provider.client_id);
    if (!provider.client_secret.empty()) {
      draft.Set("clientSecretCredential", draft.Credential("secret", provider.client_secret));
    }
    draft.Set("timeout", draft.Timeout(provider.timeout));
    SetBearer(provider.bearer, draft);
    Node claims = Map(
        {{"subject", String(provider.subject_field)}, {"scopes", String(provider.scope_field)}});
    if (!provider.roles_field.empty()) model::Set(claims, "roles", String(provider.roles_field));
    draft.Set("claims", std::move(claims));
    if (!provider.base_domain.empty()) {
      Node tenant = Map(
          {{"baseDomain", String(provider.base_domain)}, {"layout", StringList(provider.layout)}});
      if (!provider.namespaces.empty())
        model::Set(tenant, "namespaces", StringList(provider.namespaces));
      if (!own_namespace.empty()) {
        model::Set(tenant, "excludedNamespaces", model::List({String(own_namespace)}));
      }
      draft.Set("tenant", std::move(tenant));
    }
    return draft;
  }

  std::string_view own_namespace;
};

using NamedProvider = std::pair<const std::string, model::AuthProvider>;

// Each once, also where the fallbacks go round in a circle.
std::vector<const NamedProvider*> WithFallbacks(const model::StaticConfig& config,
                                                std::string_view name) {
  std::vector<const NamedProvider*> chain;
  for (auto next = config.auth_providers.find(name);
       next != config.auth_providers.end() && std::ranges::find(chain, &*next) == chain.end();) {
    chain.push_back(&*next);
    const auto* oidc = std::get_if<model::OidcProvider>(&next->second.spec);
    if (oidc == nullptr || oidc->fallback_provider.empty()) break;
    next = config.auth_providers.find(oidc->fallback_provider);
  }
  return chain;
}

model::Duration CacheTtl(const model::AuthConfig& auth, const model::AuthProvider& provider) {
  // Such a service may decide on anything at all, so its answers are kept only on request.
  const auto* forward = std::get_if<model::ForwardAuthProvider>(&provider.spec);
  return forward == nullptr ? auth.token_cache_ttl : forward->cache_ttl.value_or(0ms);
}

v1::Filter RuleFilter(const model::AuthConfig& auth, std::string_view name, std::string_view rule,
                      std::string_view message) {
  Draft draft("rhai");
  draft.Set("mode", String("authorize"));
  draft.Set("name", String(name));
  draft.Set("script", String(rule));
  draft.Set("message", String(message));
  draft.Set("errorFormat", ErrorFormat(auth));
  return std::move(draft).Finish();
}

v1::Filter ServiceFilter(const model::AuthConfig& auth, const Node& route, bool opa) {
  const model::DecisionService& service = opa ? *auth.opa : *auth.authzen;
  Draft draft("authorization");
  Node keys = Map({{"url", String(service.endpoint)},
                   {"timeout", draft.Timeout(service.timeout)},
                   {"cache", Map({{"ttl", Time(service.cache_ttl)}})},
                   {"failOpen", Bool(service.fail_open)}});
  if (!opa) {
    model::Set(keys, "subjectType", String(service.subject_type));
    model::Set(keys, "resourceType", String(service.resource_type));
  }
  draft.Set(opa ? "opa" : "authzen", std::move(keys));
  draft.Set("route", route);
  draft.Set("errorFormat", ErrorFormat(auth));
  return std::move(draft).Finish();
}

}  // namespace

std::vector<v1::Filter> AuthenticationFilters(const model::StaticConfig& config,
                                              std::string_view provider,
                                              std::string_view own_namespace, bool optional) {
  const model::AuthConfig& auth = config.auth;
  const std::vector<const NamedProvider*> chain = WithFallbacks(config, provider);
  std::vector<v1::Filter> filters;
  for (const NamedProvider* link : chain) {
    Draft draft = std::visit(ProviderKeys{own_namespace}, link->second.spec);
    draft.Set("provider", link->first);
    const auto* mtls = std::get_if<model::MtlsProvider>(&link->second.spec);
    if (link != chain.back()) {
      draft.Set("mode", String("sufficient"));
    } else if (optional || (mtls != nullptr && !mtls->require_client_certificate &&
                            !auth.global_enforce && chain.size() == 1)) {
      draft.Set("mode", String("optional"));
    }
    draft.Set("skipPaths", auth.skip_paths);
    if (const std::optional<bool> forward = link->second.forward_credentials) {
      draft.Set("forwardCredentials", Bool(*forward));
    }
    draft.Set("identityHeaders", Map({{"principal", String(auth.principal_header)},
                                      {"roles", String(auth.roles_header)},
                                      {"scopes", String(auth.scopes_header)}}));
    draft.Set("cache", Map({{"ttl", Time(CacheTtl(auth, link->second))}}));
    draft.Set("errorFormat", ErrorFormat(auth));
    filters.push_back(std::move(draft).Finish());
  }
  return filters;
}

std::vector<v1::Filter> RequirementFilters(const model::AuthConfig& auth,
                                           const model::PathRoute& route) {
  std::vector<v1::Filter> filters;
  if (!route.require_roles.empty() || !route.require_scopes.empty()) {
    Draft draft("authorization");
    draft.Set("roles", route.require_roles);
    draft.Set("scopes", route.require_scopes);
    draft.Set("errorFormat", ErrorFormat(auth));
    filters.push_back(std::move(draft).Finish());
  }
  if (!route.authz_rule.empty()) {
    filters.push_back(
        RuleFilter(auth, "authzRule", route.authz_rule, "Denied by the route's rule"));
  }
  return filters;
}

std::vector<v1::Filter> DecisionServiceFilters(const model::AuthConfig& auth,
                                               std::string_view upstream,
                                               const model::StringMap& metadata) {
  using enum model::AuthzEngine;
  Node entries = Map({});
  for (const auto& [key, value] : metadata) model::Set(entries, key, String(value));
  const Node route = Map({{"upstream", String(upstream)}, {"metadata", entries}});
  std::vector<v1::Filter> filters;
  std::vector<model::AuthzEngine> engines = {auth.engine};
  for (const model::AuthzRule& rule : auth.global_rules)
    engines.push_back(rule.engine.value_or(auth.engine));
  // A service is not told which rule it is asked for, so once is enough.
  const auto uses = [&](model::AuthzEngine engine) {
    return std::ranges::count(engines, engine) > 0;
  };
  if (uses(kOpa) || uses(kBoth)) filters.push_back(ServiceFilter(auth, route, /*opa=*/true));
  if (uses(kAuthZen)) filters.push_back(ServiceFilter(auth, route, /*opa=*/false));
  return filters;
}

std::vector<v1::Filter> GlobalRuleFilters(const model::AuthConfig& auth,
                                          const model::AuthzRule& rule) {
  const model::AuthzEngine engine = rule.engine.value_or(auth.engine);
  if (engine != model::AuthzEngine::kRhai && engine != model::AuthzEngine::kBoth) return {};
  const std::string message =
      absl::StrCat(rule.deny ? "Denied by the rule " : "Not allowed by the rule ", rule.name);
  return {RuleFilter(auth, rule.name, rule.rule, message)};
}

std::vector<v1::Filter> PluginFilters(const model::Plugin& plugin) {
  std::vector<v1::Filter> filters;
  if (!plugin.enabled) return filters;
  if (plugin.type == model::Plugin::Type::kFilter) {
    Draft draft(plugin.name);
    for (const auto& [name, value] : plugin.credentials) draft.Credential(name, value);
    filters.emplace_back(std::move(draft).Finish()).set_config(plugin.config);
    return filters;
  }
  for (const auto& [mode, wanted] :
       {std::pair("request", plugin.on_request), std::pair("response", plugin.on_response)}) {
    if (!wanted) continue;
    Draft draft("rhai");
    draft.Set("mode", String(mode));
    draft.Set("name", plugin.name);
    draft.Set("script", String(plugin.code));
    draft.Set("timeout", Time(plugin.timeout));
    draft.Set("continueOnError", Bool(plugin.continue_on_error));
    filters.push_back(std::move(draft).Finish());
  }
  return filters;
}

v1::Filter CompressionFilter(const model::CompressionConfig& compression) {
  Draft draft("compression");
  draft.Set("algorithms", compression.algorithms);
  draft.Set("level", Integer(compression.level));
  draft.Set("minBytes", Integer(compression.min_size));
  return std::move(draft).Finish();
}

v1::Filter SecurityHeadersFilter(const model::SecurityHeadersConfig& headers) {
  Draft draft("security_headers");
  draft.Set("hsts", String(headers.hsts));
  draft.Set("csp", String(headers.csp));
  draft.Set("frameOptions", String(headers.frame_options));
  draft.Set("contentTypeOptions", String(headers.content_type_options));
  draft.Set("xssProtection", String(headers.xss_protection));
  draft.Set("referrerPolicy", String(headers.referrer_policy));
  draft.Set("permissionsPolicy", String(headers.permissions_policy));
  draft.Set("overwrite", Bool(true));
  return std::move(draft).Finish();
}

}  // namespace cuttle::policy
