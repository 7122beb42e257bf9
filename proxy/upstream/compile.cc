#include "proxy/upstream/compile.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proxy/http/target.h"
#include "proxy/io/duration.h"

namespace cuttle::upstream {
namespace {

uint32_t CountOr(uint32_t count, uint32_t fallback) { return count == 0 ? fallback : count; }

void SetBalancing(const v1::Balancing& balancing, Settings& settings) {
  switch (balancing.policy()) {
    case v1::Balancing::POLICY_WEIGHTED_ROUND_ROBIN:
      settings.policy = Settings::Policy::kWeighted;
      break;
    case v1::Balancing::POLICY_LEAST_CONNECTIONS:
      settings.policy = Settings::Policy::kLeastConnections;
      break;
    case v1::Balancing::POLICY_RANDOM:
      settings.policy = Settings::Policy::kRandom;
      break;
    case v1::Balancing::POLICY_IP_HASH:
      settings.policy = Settings::Policy::kHash;
      settings.hash_of = Settings::HashOf::kClient;
      break;
    case v1::Balancing::POLICY_CONSISTENT_HASH:
      settings.policy = Settings::Policy::kHash;
      if (balancing.has_header()) settings.hash_of = Settings::HashOf::kHeader;
      if (balancing.has_cookie()) settings.hash_of = Settings::HashOf::kCookie;
      if (balancing.has_query()) settings.hash_of = Settings::HashOf::kQuery;
      settings.hash_name = balancing.header() + balancing.cookie() + balancing.query();
      break;
    default:
      break;
  }
}

}  // namespace

absl::StatusOr<Settings> CompileSettings(const v1::Cluster& cluster,
                                         std::shared_ptr<const tls::ClientContext> tls) {
  Settings settings{.http2 = cluster.protocol() == v1::Cluster::PROTOCOL_HTTP2,
                    .tls = std::move(tls),
                    .proxy_protocol = static_cast<int>(cluster.proxy_protocol_version()),
                    .endpoint_as_host = cluster.endpoint_as_host(),
                    .alias = cluster.alias(),
                    .label = telemetry::Label::Of(cluster.source())};
  if (cluster.proxy_protocol_version() > 2) {
    return absl::InvalidArgumentError("this proxy does not know its PROXY version");
  }
  SetBalancing(cluster.balancing(), settings);
  settings.connect_timeout = io::DurationOr(cluster.connect_timeout(), settings.connect_timeout);

  Ejection& ejection = settings.ejection;
  ejection.consecutive_failures =
      cluster.ejection().disabled()
          ? 0
          : CountOr(cluster.ejection().consecutive_failures(), ejection.consecutive_failures);
  ejection.duration = io::DurationOr(cluster.ejection().duration(), ejection.duration);

  if (const v1::CircuitBreaker& breaker = cluster.circuit_breaker();
      breaker.max_requests() > 0 || breaker.failure_ratio() > 0) {
    Breaker::Options options{breaker.max_requests(), breaker.failure_ratio()};
    options.min_requests = CountOr(breaker.min_requests(), options.min_requests);
    options.open_duration = io::DurationOr(breaker.open_duration(), options.open_duration);
    if (breaker.per_endpoint()) {
      settings.endpoint_breaker = options;
    } else {
      settings.breaker = std::make_shared<Breaker>(options);
    }
  }
  return settings;
}

absl::StatusOr<Probe::Options> CompileCheck(const v1::HealthCheck& check,
                                            const Settings& settings) {
  Probe::Options options{.http2 = settings.http2,
                         .tls = settings.tls,
                         .authority = check.host(),
                         .service = check.service()};
  if (check.protocol() == v1::HealthCheck::PROTOCOL_HTTP)
    options.kind = Probe::Options::Kind::kHttp;
  if (check.protocol() == v1::HealthCheck::PROTOCOL_GRPC)
    options.kind = Probe::Options::Kind::kGrpc;
  if (!check.path().empty()) options.target = check.path();
  if (!options.target.starts_with('/') || !http::IsValidQuery(options.target) ||
      !http::HostOf(check.host())) {
    return absl::InvalidArgumentError(
        "its health check needs a valid host, and a path that starts with '/'");
  }
  options.interval = io::DurationOr(check.interval(), options.interval);
  options.timeout = io::DurationOr(check.timeout(), options.timeout);
  options.healthy_threshold = CountOr(check.healthy_threshold(), options.healthy_threshold);
  options.unhealthy_threshold = CountOr(check.unhealthy_threshold(), options.unhealthy_threshold);
  return options;
}

absl::StatusOr<io::Address> ChooseAddress(const v1::Endpoint& endpoint) {
  if (endpoint.port() == 0 || endpoint.port() > UINT16_MAX ||
      endpoint.addresses().empty() == endpoint.dns_name().empty()) {
    return absl::InvalidArgumentError(
        "an endpoint needs a port from 1 to 65535, and either addresses or a DNS name");
  }
  std::vector<io::Address> addresses;
  for (const std::string& text : endpoint.addresses()) {
    const std::optional<io::Address> address = io::Address::ParseIp(text, endpoint.port());
    if (!address)
      return absl::InvalidArgumentError(absl::StrCat("'", text, "' is not an IP address"));
    addresses.push_back(*address);
  }
  if (addresses.empty()) return io::Address().WithPort(endpoint.port());
  if (addresses.size() == 1) return addresses[0];
  const auto reachable = std::ranges::find_if(addresses, io::HasRoute);
  return reachable == addresses.end() ? addresses[0] : *reachable;
}

}  // namespace cuttle::upstream
