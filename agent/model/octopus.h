#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Octopus's routes and upstreams. Those of the config file have the same form as the custom
// resources, so that one translation serves both.
namespace cuttle::model {

using StringMap = std::map<std::string, std::string, std::less<>>;
using Duration = std::chrono::milliseconds;

struct RateLimit {
  bool operator==(const RateLimit&) const = default;

  // Zero refuses every request.
  uint32_t requests = 0;
  Duration window{};
};

struct Cors {
  bool operator==(const Cors&) const = default;

  std::vector<std::string> allow_origins;
  std::vector<std::string> allow_methods;
  std::vector<std::string> allow_headers;
  std::vector<std::string> expose_headers;
  bool allow_credentials = false;
  int max_age = 0;
};

// Those of a route that names none.
inline constexpr std::array kDefaultMethods = {"GET",    "POST", "PUT",    "PATCH",
                                               "DELETE", "HEAD", "OPTIONS"};

// One path pattern, and what is done with its requests.
struct PathRoute {
  bool operator==(const PathRoute&) const = default;

  std::string path;
  // Empty: kDefaultMethods.
  std::vector<std::string> methods;
  int32_t priority = 0;

  std::string upstream;
  // "http(s)://host[:port]". It beats `upstream`.
  std::string upstream_origin;
  bool tls_verify = true;

  std::string strip_prefix;
  std::string add_prefix;
  // No path is rewritten.
  bool passthrough = false;
  bool rewrite_redirects = false;
  bool rewrite_cookie_path = false;

  std::string auth_provider;
  bool skip_auth = false;
  std::vector<std::string> require_roles;
  std::vector<std::string> require_scopes;
  std::string authz_rule;

  std::optional<Duration> timeout;
  std::optional<RateLimit> rate_limit;

  // Only the config file has these two. `cors` replaces the global block but for its
  // `expose_headers`, and `metadata` is shown to authorization engines.
  std::optional<Cors> cors;
  StringMap metadata;
};

struct ConventionRule {
  bool operator==(const ConventionRule&) const = default;

  std::string path_prefix;
  bool strip_prefix = false;
  std::string add_prefix;
  std::string service;
  int port = 0;
};

// An entry of a ConfigMap. An empty `ns` is the referrer's own.
struct ScriptRef {
  bool operator==(const ScriptRef&) const = default;

  std::string ns;
  std::string name;
  std::string key;
};

// Derives the backend from the host.
struct Convention {
  bool operator==(const Convention&) const = default;

  std::string base_domain;
  int port = 80;
  // Each is "service", "namespace" or "ignore".
  std::vector<std::string> layout;
  std::string default_service;
  std::string script;
  std::optional<ScriptRef> script_ref;
  bool endpoint_slices = false;
  std::vector<ConventionRule> rules;
};

// Or a route of the config file.
struct OctopusRoute {
  bool operator==(const OctopusRoute&) const = default;

  PathRoute route;
  std::vector<std::string> parents;
  std::vector<std::string> plugins;
  // A ConfigMap.
  std::string script_ref;
  std::optional<Convention> convention;
};

struct OctopusGateway {
  bool operator==(const OctopusGateway&) const = default;

  // Of `listen`. Zero if that is unset.
  int port = 0;
  // In lower case. Empty: every host.
  std::vector<std::string> hostnames;
  bool dedicated = false;
  bool farp_binding = false;

  std::string auth_provider;
  std::optional<Duration> timeout;
  std::optional<RateLimit> rate_limit;
  std::optional<Cors> cors;
};

struct UpstreamTarget {
  bool operator==(const UpstreamTarget&) const = default;

  // An IP address or a DNS name.
  std::string host;
  int port = 0;
  uint32_t weight = 1;
};

struct UpstreamHealthCheck {
  enum class Type : uint8_t { kHttp, kTcp, kGrpc };

  bool operator==(const UpstreamHealthCheck&) const = default;

  Type type = Type::kHttp;
  // For gRPC, the service. It may be empty.
  std::string path;
  Duration interval{};
  Duration timeout{};
  uint32_t healthy_threshold = 2;
  uint32_t unhealthy_threshold = 3;
};

// Of each target.
struct UpstreamBreaker {
  bool operator==(const UpstreamBreaker&) const = default;

  // Above 0, and at most 1.
  double failure_ratio = 0;
  uint32_t min_requests = 0;
  Duration open_duration = {};
};

struct Upstream {
  // kDefault balances as kAdaptive does, but ignores weights.
  enum class Strategy : uint8_t {
    kDefault,
    kAdaptive,
    kRoundRobin,
    kLeastConnections,
    kWeighted,
    kRandom,
    kIpHash
  };

  bool operator==(const Upstream&) const = default;

  std::vector<UpstreamTarget> targets;
  Strategy strategy = Strategy::kDefault;
  // Only the config file sets these three.
  std::optional<UpstreamHealthCheck> health_check;
  std::optional<UpstreamBreaker> breaker;
  // The tenants whose routes may name it. "*" is all.
  std::vector<std::string> namespaces;
};

}  // namespace cuttle::model
