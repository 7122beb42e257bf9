#include <chrono>
#include <set>

#include "absl/strings/str_cat.h"
#include "agent/source/config_sections.h"

namespace cuttle::source {
namespace {

using namespace std::chrono_literals;

constexpr auto kMaxTimeout = 1min;

model::BearerConfig ReadBearer(const Key& key) {
  model::BearerConfig bearer;
  key["header_name"].Read(bearer.header, Form::kHeaderName);
  key["token_prefix"].Read(bearer.prefix, Form::kHeaderValue);
  key["audience"].Read(bearer.audience, Form::kNonEmpty);
  return bearer;
}

// The algorithm says which key counts, so that a public key is never taken for a shared secret.
void ReadJwtKey(const Key& key, model::JwtProvider& jwt) {
  const Key secret = key["secret"];
  const Key inline_key = key["public_key"];
  const Key file = key["public_key_file"];
  const std::string unused = absl::StrCat("the algorithm is ", jwt.algorithm, ".");
  if (jwt.algorithm.starts_with("HS")) {
    if (!secret.present()) {
      secret.Fail(absl::StrCat("is required, as ", unused, " For a public key, set algorithm."));
      return;
    }
    secret.Read(jwt.key, Form::kNonEmpty);
    inline_key.Ignore(unused);
    file.Ignore(unused);
    return;
  }
  secret.Ignore(unused);
  if (inline_key.present()) {
    inline_key.Read(jwt.key, Form::kNonEmpty);
    file.Ignore("public_key comes first.");
  } else if (file.present()) {
    file.ReadFile(jwt.key);
  } else {
    key.Fail(absl::StrCat("needs public_key or public_key_file, as ", unused));
  }
}

model::JwtProvider ReadJwt(const Key& key) {
  model::JwtProvider jwt{.bearer = ReadBearer(key)};
  key["algorithm"].ChooseWord(
      jwt.algorithm, {"HS256", "HS384", "HS512", "RS256", "RS384", "RS512", "ES256", "ES384"});
  ReadJwtKey(key, jwt);
  // An empty variable must not turn a check off.
  key["issuer"].Read(jwt.issuer, Form::kNonEmpty);
  key["token_types"].Read(jwt.bearer.types);
  return jwt;
}

model::OidcProvider ReadOidc(const Key& key, const model::StaticConfig& config) {
  model::OidcProvider oidc{.bearer = ReadBearer(key)};
  key.Required("issuer_url").Read(oidc.issuer_url, Form::kUrl);
  key["token_types"].Read(oidc.bearer.types);
  key["jwks_token"].Read(oidc.jwks_token, Form::kNonEmpty);
  key["jwks_refresh_interval"].Read(oidc.jwks_refresh_interval, 1s, 24h * 7);
  key["required_scopes"].Read(oidc.required_scopes);
  ReadNameIn(key["fallback_provider"], "auth_providers", config.auth_providers,
             oidc.fallback_provider);
  return oidc;
}

model::ApiKeyProvider ReadApiKeys(const Key& key) {
  model::ApiKeyProvider provider;
  key["header_name"].Read(provider.header, Form::kHeaderName);
  key["query_param"].Read(provider.query_parameter);
  key["external_validator"].Read(provider.external_validator, Form::kUrl);
  std::set<std::string> seen;
  for (const Key& item : key["keys"].Items()) {
    model::ApiKeyProvider::Key& entry = provider.keys.emplace_back();
    if (item.Required("key").Read(entry.key, Form::kNonEmpty) && !seen.insert(entry.key).second) {
      item["key"].Fail("is the same as an earlier key, so it would not tell who is calling.");
    }
    item.Required("name").Read(entry.name, Form::kNonEmpty);
    item["scopes"].Read(entry.scopes);
    item["rate_limit"].Read(entry.requests_per_minute, 0);
  }
  return provider;
}

model::ForwardAuthProvider ReadForwardAuth(const Key& key) {
  model::ForwardAuthProvider provider;
  key.Required("endpoint").Read(provider.endpoint, Form::kUrl);
  key["forward_headers"].Read(provider.forward_headers, Form::kHeaderName);
  key["response_headers"].Read(provider.response_headers, Form::kHeaderName);
  key["timeout"].Read(provider.timeout, 1ms, kMaxTimeout);
  key["cache_ttl"].Read(provider.cache_ttl, 0ms);
  key["session_cookies"].Read(provider.session_cookies);
  return provider;
}

model::MtlsProvider ReadMtls(const Key& key, const model::GatewayConfig& gateway) {
  model::MtlsProvider provider;
  ReadCaFile(key.Required("client_ca_file"), provider.client_cas);
  key["require_client_cert"].Read(provider.require_client_certificate);
  key["extract_cn_as_principal"].Read(provider.common_name_as_principal);
  for (const Key& entry : key["cn_to_roles"].Entries()) {
    entry.Read(provider.roles_by_common_name[entry.node().key]);
  }
  if (gateway.listen && (!gateway.tls || gateway.tls->client_cas.empty())) {
    key.Warn(
        "no client of gateway.listen is asked for a certificate. Set "
        "gateway.tls.client_ca_file.");
  }
  return provider;
}

model::IntrospectionProvider ReadIntrospection(const Key& key, bool by_convention) {
  model::IntrospectionProvider provider{.bearer = ReadBearer(key)};
  key.Required(by_convention ? "endpoint_template" : "endpoint")
      .Read(provider.endpoint, Form::kUrl);
  if (by_convention) {
    key.Required("base_domain").Read(provider.base_domain, Form::kHost);
    for (const Key& item : key.Required("layout").Items()) {
      item.Choose<std::string>(provider.layout.emplace_back(), {{"service", "service"},
                                                                {"namespace", "namespace"},
                                                                {"tenant", "namespace"},
                                                                {"ignore", "ignore"}});
    }
    key["namespaces"].Read(provider.namespaces);
  }
  key["client_id"].Read(provider.client_id);
  key["client_secret"].Read(provider.client_secret);
  key["subject_field"].Read(provider.subject_field, Form::kNonEmpty);
  key["roles_field"].Read(provider.roles_field);
  key["scope_field"].Read(provider.scope_field, Form::kNonEmpty);
  key["timeout"].Read(provider.timeout, 1ms, kMaxTimeout);
  return provider;
}

model::AuthProvider ReadProvider(const Key& key, const model::StaticConfig& config) {
  model::AuthProvider provider{.place = key.place()};
  if (!key.present()) key.Fail("is empty.");
  std::string type;
  if (!key.Required("type").ChooseWord(type, {"jwt", "oidc", "api_key", "forward_auth", "mtls",
                                              "introspection", "convention_auth"})) {
    key.Skip();
    return provider;
  }
  if (type == "jwt") {
    provider.spec = ReadJwt(key);
  } else if (type == "oidc") {
    provider.spec = ReadOidc(key, config);
  } else if (type == "api_key") {
    provider.spec = ReadApiKeys(key);
  } else if (type == "forward_auth") {
    provider.spec = ReadForwardAuth(key);
  } else if (type == "mtls") {
    provider.spec = ReadMtls(key, config.gateway);
  } else {
    provider.spec = ReadIntrospection(key, type == "convention_auth");
  }
  // A backend never gets a client's certificate.
  if (type != "mtls") key["forward_credentials"].Read(provider.forward_credentials);
  return provider;
}

std::optional<model::DecisionService> ReadDecisionService(const Key& key, bool authzen) {
  if (!key.present()) return std::nullopt;
  model::DecisionService service;
  key.Required("endpoint").Read(service.endpoint, Form::kUrl);
  key["timeout"].Read(service.timeout, 1ms, kMaxTimeout);
  key["cache_ttl"].Read(service.cache_ttl, 0ms);
  key["fail_open"].Read(service.fail_open);
  if (authzen) {
    key["subject_type"].Read(service.subject_type, Form::kNonEmpty);
    key["resource_type"].Read(service.resource_type, Form::kNonEmpty);
  }
  return service;
}

bool ReadEngine(const Key& key, const model::AuthConfig& auth, model::AuthzEngine& engine) {
  using enum model::AuthzEngine;
  if (!key.Choose(engine, {{"rhai", kRhai},
                           {"opa", kOpa},
                           {"both", kBoth},
                           {"auth_zen", kAuthZen},
                           {"authzen", kAuthZen}})) {
    return false;
  }
  if ((engine == kOpa || engine == kBoth) && !auth.opa) return key.Fail("needs auth.authz.opa.");
  if (engine == kAuthZen && !auth.authzen) return key.Fail("needs auth.authz.authzen.");
  return true;
}

void ReadAuthz(const Key& key, model::AuthConfig& auth) {
  auth.place = key.place();
  auth.opa = ReadDecisionService(key["opa"], /*authzen=*/false);
  auth.authzen = ReadDecisionService(key["authzen"], /*authzen=*/true);
  ReadEngine(key["engine"], auth, auth.engine);
  for (const Key& item : key["global_rules"].Items()) {
    model::AuthzRule& rule = auth.global_rules.emplace_back();
    rule.place = item.place();
    item.Required("name").Read(rule.name, Form::kNonEmpty);
    item.Required("rule").Read(rule.rule);
    item["description"].Read(rule.description);
    if (model::AuthzEngine engine{}; ReadEngine(item["engine"], auth, engine)) rule.engine = engine;
    item["action"].Choose(rule.deny, {{"allow", false}, {"deny", true}});
  }
}

}  // namespace

void ReadAuthSections(const Key& root, model::StaticConfig& config) {
  const std::vector<Key> providers = root["auth_providers"].Entries();
  // One may name another that comes after it.
  for (const Key& entry : providers) config.auth_providers[entry.node().key];
  for (const Key& entry : providers) {
    config.auth_providers[entry.node().key] = ReadProvider(entry, config);
  }

  const Key key = root["auth"];
  model::AuthConfig& auth = config.auth;
  ReadNameIn(key["default_provider"], "auth_providers", config.auth_providers,
             auth.default_provider);
  key["global_enforce"].Read(auth.global_enforce);
  if (!auth.default_provider.empty() && !key["global_enforce"].present()) {
    key["default_provider"].Fail(
        "needs auth.global_enforce beside it. Set that to true, so that every route needs "
        "credentials, or to false, so that routes which ask for nothing stay open.");
  }
  for (const Key& item : key["skip_paths"].Items()) {
    std::string& path = auth.skip_paths.emplace_back("/*");
    if (item.node().text != "*" && item.Read(path, Form::kPath) &&
        path.find('*') < path.size() - 1) {
      item.Fail("may have '*' only at its end.");
    }
  }
  key["principal_header"].Read(auth.principal_header, Form::kHeaderName);
  key["roles_header"].Read(auth.roles_header, Form::kHeaderName);
  key["scopes_header"].Read(auth.scopes_header, Form::kHeaderName);
  key["token_cache_ttl"].Read(auth.token_cache_ttl, 0ms);
  key["error_format"].Choose(auth.text_errors, {{"json", false}, {"text", true}});
  ReadAuthz(key["authz"], auth);
  if (auth.global_enforce && auth.default_provider.empty()) {
    key["global_enforce"].Warn(
        "there is no default_provider, so routes that name none answer 500.");
  }
}

}  // namespace cuttle::source
