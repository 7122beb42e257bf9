#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/model/octopus.h"

// The config file, with its layers merged, its values checked and the files that it names read.
// docs/reference/config-file.md describes the keys. It holds secrets, so nothing prints it.
namespace cuttle::model {

// A value with a default. The default is for static routes and OctopusRoutes: Gateway API routes
// take the value only if it was written.
template <typename T>
struct Setting {
  bool operator==(const Setting&) const = default;

  T value{};
  bool written = false;
};

// Where something was written, for messages. It moves with every edit above it and changes nothing
// that is served, so all places are equal.
struct Place {
  bool operator==(const Place& /*other*/) const { return true; }

  std::string file;
  int line = 0;
  // "routes[2]".
  std::string field;
};

struct ListenConfig {
  bool operator==(const ListenConfig&) const = default;

  // In its usual spelling.
  std::string ip;
  int port = 0;
};

// All PEM.
struct TlsConfig {
  bool operator==(const TlsConfig&) const = default;

  std::string certificates;
  std::string private_key;
  // Empty: no certificate is asked of clients.
  std::string client_cas;
  bool require_client_certificate = false;
  bool only_tls13 = false;
};

struct ProbesConfig {
  bool operator==(const ProbesConfig&) const = default;

  bool enabled = true;
  std::string liveness_path = "/livez";
  std::string readiness_path = "/readyz";
  std::string startup_path = "/startupz";
};

struct CompressionConfig {
  bool operator==(const CompressionConfig&) const = default;

  bool enabled = true;
  int level = 6;
  int64_t min_size = 1024;
  std::vector<std::string> algorithms = {"br", "zstd", "gzip"};
};

// A header with an empty value is not sent.
struct SecurityHeadersConfig {
  bool operator==(const SecurityHeadersConfig&) const = default;

  bool enabled = false;
  std::string hsts = "max-age=31536000; includeSubDomains";
  std::string csp = "default-src 'self'";
  std::string frame_options = "DENY";
  std::string content_type_options = "nosniff";
  std::string xss_protection = "1; mode=block";
  std::string referrer_policy = "strict-origin-when-cross-origin";
  std::string permissions_policy;
};

struct GatewayConfig {
  bool operator==(const GatewayConfig&) const = default;

  std::optional<ListenConfig> listen;
  std::optional<TlsConfig> tls;
  Setting<bool> enforce_sni_check = {true};
  // Zero: one for each core.
  int workers = 0;
  // Zero: as many as descriptors allow.
  int max_connections = 0;
  // In bytes. Zero: a share of the proxy's memory limit.
  int64_t max_memory = 0;
  // Unset: the proxy's default.
  std::optional<Duration> pre_stop_delay;
  std::optional<Duration> shutdown_timeout;
  // For each attempt, until the head of the response.
  Setting<Duration> request_timeout = {std::chrono::seconds(30)};
  Setting<int64_t> max_body_size = {10 << 20};
  std::string internal_route_prefix = "__";
  ProbesConfig probes;
  Setting<CompressionConfig> compression;
  SecurityHeadersConfig security_headers;
};

struct KubernetesConfig {
  bool operator==(const KubernetesConfig&) const = default;

  bool enabled = false;
  std::string context;
  std::string gateway_class = "octopus";
  // Sorted, without repeats. Empty: all.
  std::vector<std::string> watch_namespaces;
  bool leader_election = true;
  // Empty: the pod's, or the context's.
  std::string lease_namespace;
  bool terminate_tls = false;
  bool allow_external_names = false;
  std::vector<std::string> status_addresses;
};

// `kubernetes.ingress_classes` and the section `kubernetes.ingress`. They change without a restart.
struct IngressConfig {
  // An object in any namespace. An empty name: none.
  struct Named {
    bool operator==(const Named&) const = default;

    std::string ns;
    std::string name;
  };

  struct SharedHost {
    bool operator==(const SharedHost&) const = default;

    // A wildcard covers all hosts below it, and "*" every host.
    std::string host;
    // Sorted. "*" stands for any.
    std::vector<std::string> namespaces;
  };

  bool operator==(const IngressConfig&) const = default;

  std::vector<std::string> classes = {"cuttle"};
  bool watch_without_class = false;
  int http_port = 80;
  int https_port = 443;
  std::vector<SharedHost> shared_hosts;
  // The annotations, keys and directives that are passed over although they may be guards.
  std::vector<std::string> waive;
  bool publish_status = true;
  bool ssl_passthrough = false;
  // Three ConfigMaps, a Secret and a Service.
  Named config_map;
  Named tcp_services;
  Named udp_services;
  Named default_certificate;
  Named default_backend;
};

// What the administrator lets tenants do. These are keys of the `kubernetes` section too, but they
// change without a restart. Each list is sorted, without repeats.
struct TrustConfig {
  bool operator==(const TrustConfig&) const = default;

  // Whence OctopusRoutes without a parent may come. "*": any namespace. Unset: the trusted ones.
  std::optional<std::vector<std::string>> edge_namespaces;
  // Whose OctopusGateways may govern the routes of other namespaces, besides Cuttle's own.
  std::vector<std::string> trusted_namespaces;
  // The system namespaces that conventions may reach.
  std::vector<std::string> convention_system_namespaces;
};

// Where a request carries its token, and which tokens are meant.
struct BearerConfig {
  bool operator==(const BearerConfig&) const = default;

  std::string header = "Authorization";
  std::string prefix = "Bearer ";
  // "*" stands for any. Empty: tokens that name no audience.
  std::string audience;
  // The values of a JWT's "typ". Empty: those of access tokens.
  std::vector<std::string> types;
};

struct JwtProvider {
  bool operator==(const JwtProvider&) const = default;

  // The shared secret, or a public key in PEM, as `algorithm` says.
  std::string key;
  std::string algorithm = "HS256";
  std::string issuer;
  BearerConfig bearer;
};

struct OidcProvider {
  bool operator==(const OidcProvider&) const = default;

  std::string issuer_url;
  // Sent with the requests for keys.
  std::string jwks_token;
  Duration jwks_refresh_interval = std::chrono::hours(1);
  std::vector<std::string> required_scopes;
  std::string fallback_provider;
  BearerConfig bearer;
};

struct ApiKeyProvider {
  struct Key {
    bool operator==(const Key&) const = default;

    std::string key;
    std::string name;
    std::vector<std::string> scopes;
    std::optional<uint32_t> requests_per_minute;
  };

  bool operator==(const ApiKeyProvider&) const = default;

  std::string header = "X-API-Key";
  std::string query_parameter;
  std::vector<Key> keys;
  std::string external_validator;
};

struct ForwardAuthProvider {
  bool operator==(const ForwardAuthProvider&) const = default;

  std::string endpoint;
  std::vector<std::string> forward_headers = {"Authorization", "Cookie", "X-Forwarded-For"};
  std::vector<std::string> response_headers = {"X-Auth-Subject", "X-Auth-Role", "X-Auth-Scopes"};
  Duration timeout = std::chrono::seconds(5);
  std::optional<Duration> cache_ttl;
  // The cookies that are credentials. Unset: all.
  std::optional<std::vector<std::string>> session_cookies;
};

struct MtlsProvider {
  bool operator==(const MtlsProvider&) const = default;

  // PEM.
  std::string client_cas;
  bool require_client_certificate = true;
  bool common_name_as_principal = true;
  std::map<std::string, std::vector<std::string>> roles_by_common_name;
};

// With a `base_domain` it is of type convention_auth, and "{namespace}" in `endpoint` is taken
// from the request's host.
struct IntrospectionProvider {
  bool operator==(const IntrospectionProvider&) const = default;

  std::string endpoint;
  std::string base_domain;
  std::vector<std::string> layout;
  std::vector<std::string> namespaces;
  std::string client_id;
  std::string client_secret;
  std::string subject_field = "sub";
  std::string roles_field;
  std::string scope_field = "scope";
  Duration timeout = std::chrono::seconds(5);
  BearerConfig bearer;
};

struct AuthProvider {
  bool operator==(const AuthProvider&) const = default;

  std::variant<JwtProvider, OidcProvider, ApiKeyProvider, ForwardAuthProvider, MtlsProvider,
               IntrospectionProvider>
      spec;
  // Whether backends get the client's credentials. Unset: only the administrator's do.
  std::optional<bool> forward_credentials;
  Place place;
};

enum class AuthzEngine : uint8_t { kRhai, kOpa, kBoth, kAuthZen };

struct AuthzRule {
  bool operator==(const AuthzRule&) const = default;

  std::string name;
  // It must be true for a request to pass, whatever `deny` is: that only words the refusal.
  std::string rule;
  std::string description;
  std::optional<AuthzEngine> engine;
  bool deny = false;
  Place place;
};

// OPA or an AuthZEN service.
struct DecisionService {
  bool operator==(const DecisionService&) const = default;

  std::string endpoint;
  Duration timeout{100};
  Duration cache_ttl = std::chrono::minutes(5);
  bool fail_open = false;
  // These two are AuthZEN's.
  std::string subject_type = "user";
  std::string resource_type = "route";
};

struct AuthConfig {
  bool operator==(const AuthConfig&) const = default;

  std::string default_provider;
  bool global_enforce = false;
  // Exact, or a prefix that ends in '*'.
  std::vector<std::string> skip_paths;
  std::string principal_header = "X-Auth-Principal";
  std::string roles_header = "X-Auth-Roles";
  std::string scopes_header = "X-Auth-Scopes";
  Duration token_cache_ttl = std::chrono::seconds(60);
  bool text_errors = false;

  AuthzEngine engine = AuthzEngine::kRhai;
  std::vector<AuthzRule> global_rules;
  std::optional<DecisionService> opa;
  std::optional<DecisionService> authzen;
  // Of the `authz` section.
  Place place;
};

struct Plugin {
  enum class Type : uint8_t {
    kScript,
    // The filter whose id is `name`: a built-in one, or a module of --filter-dir.
    kFilter,
  };

  bool operator==(const Plugin&) const = default;

  std::string name;
  Type type = Type::kScript;
  // A plugin that is off may still be named by a route or a policy, and does nothing.
  bool enabled = true;
  // Whether it runs on every route, or only on those that name it.
  bool global = true;
  int priority = 0;
  // Its config holds the value of an environment variable, which may be a secret.
  bool has_variable = false;

  // For a filter. The config is JSON.
  std::string config;
  StringMap credentials;

  // For a script.
  std::string code;
  bool on_request = true;
  bool on_response = false;
  bool continue_on_error = false;
  Duration timeout{100};

  Place place;
};

struct TracingConfig {
  bool operator==(const TracingConfig&) const = default;

  // Of an OTLP collector.
  std::string endpoint;
  bool over_http = false;
  double sample_ratio = 1;
  std::string service_name;
};

struct ObservabilityConfig {
  bool operator==(const ObservabilityConfig&) const = default;

  std::string log_level = "info";
  bool json_logs = false;
  // On gateway.listen, where any client can read them.
  bool metrics_enabled = false;
  std::string metrics_path = "/metrics";
  bool route_histograms = true;
  bool access_log = false;
  bool json_access_log = true;
  std::optional<TracingConfig> tracing;
};

struct AdminConfig {
  bool operator==(const AdminConfig&) const = default;

  // CIDRs. Empty: anyone.
  std::vector<std::string> allowed_networks;
};

struct StaticRoute {
  bool operator==(const StaticRoute&) const = default;

  PathRoute route;
  Place place;
};

struct StaticConfig {
  bool operator==(const StaticConfig&) const = default;

  GatewayConfig gateway;
  KubernetesConfig kubernetes;
  TrustConfig trust;
  IngressConfig ingress;
  // In the order written. Each names one of `upstreams`, or has an origin. The providers that they
  // and `auth` name are in `auth_providers`.
  std::vector<StaticRoute> routes;
  std::map<std::string, Upstream, std::less<>> upstreams;
  std::map<std::string, AuthProvider, std::less<>> auth_providers;
  AuthConfig auth;
  std::optional<Cors> cors;
  // In the order in which they run.
  std::vector<Plugin> plugins;
  ObservabilityConfig observability;
  AdminConfig admin;
};

// A config never changes, so threads share it.
using ConfigPtr = std::shared_ptr<const StaticConfig>;

}  // namespace cuttle::model
