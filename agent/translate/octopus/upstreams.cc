#include "agent/translate/octopus/upstreams.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/translate/core/backends/destinations.h"
#include "agent/translate/core/backends/resource_refs.h"
#include "agent/translate/core/listeners/edge.h"
#include "agent/translate/core/trust.h"
#include "re2/re2.h"

namespace cuttle::translate {
namespace {

using model::Kind;
using Strategy = model::Upstream::Strategy;

constexpr std::string_view kLocal = " is loopback or link-local, which only files may name";

Problems Faults(const model::Object& upstream, View& view) {
  Problems problems = UnsupportedIn(upstream, "", kInvalid, "Its routes answer 503.");
  const std::vector<model::UpstreamTarget>& targets = upstream.as<model::Upstream>().targets;
  for (size_t i = 0; i < targets.size(); ++i) {
    const std::string& host = targets[i].host;
    if (host.empty()) continue;
    const Referrer from{upstream, absl::StrCat("spec.targets[", i, "].host"),
                        "its routes answer 503"};
    if (upstream.origin == model::Origin::kCluster && IsLocal(host)) {
      problems.push_back(from.Fail(kInvalid, absl::StrCat(host, kLocal), "Name another address."));
    } else if (std::optional<Problem> problem = CheckDestination(from, host, view)) {
      problems.push_back(*std::move(problem));
    }
  }
  return problems;
}

bool MayUse(const model::Object& route, const model::Upstream& in_file, View& view) {
  return IsTrusted(route, view) || std::ranges::any_of(in_file.namespaces, [&](const auto& ns) {
           return ns == "*" || ns == route.key.ns;
         });
}

// The config file may name any host, but a tenant's Service among them may lead on to another's.
model::Upstream WithoutRefusedTargets(model::Upstream in_file, View& view, Problems& unresolved) {
  const model::Object file{.key = {.kind = Kind::kStaticRoute}, .origin = model::Origin::kFile};
  std::erase_if(in_file.targets, [&](const model::UpstreamTarget& target) {
    std::optional<Problem> problem =
        CheckDestination({file, "spec.upstream", "that instance is not used"}, target.host, view);
    if (problem) unresolved.push_back(*problem);
    return problem.has_value();
  });
  return in_file;
}

v1::Balancing::Policy PolicyOf(Strategy strategy) {
  switch (strategy) {
    case Strategy::kLeastConnections:
      return v1::Balancing::POLICY_LEAST_CONNECTIONS;
    case Strategy::kWeighted:
      return v1::Balancing::POLICY_WEIGHTED_ROUND_ROBIN;
    case Strategy::kRandom:
      return v1::Balancing::POLICY_RANDOM;
    case Strategy::kIpHash:
      return v1::Balancing::POLICY_IP_HASH;
    case Strategy::kRoundRobin:
      break;
  }
  return v1::Balancing::POLICY_UNSPECIFIED;
}

void SetHealthCheck(const model::UpstreamHealthCheck& check, v1::HealthCheck& out) {
  using Type = model::UpstreamHealthCheck::Type;
  if (check.type == Type::kHttp) {
    out.set_protocol(v1::HealthCheck::PROTOCOL_HTTP);
    out.set_path(check.path);
  } else if (check.type == Type::kGrpc) {
    out.set_protocol(v1::HealthCheck::PROTOCOL_GRPC);
    out.set_service(check.path);
  }
  policy::SetDuration(check.interval, *out.mutable_interval());
  policy::SetDuration(check.timeout, *out.mutable_timeout());
  out.set_healthy_threshold(check.healthy_threshold);
  out.set_unhealthy_threshold(check.unhealthy_threshold);
}

v1::Cluster ClusterOf(const model::Upstream& upstream) {
  v1::Cluster cluster;
  cluster.set_endpoint_as_host(true);
  if (upstream.strategy != Strategy::kRoundRobin) {
    cluster.mutable_balancing()->set_policy(PolicyOf(upstream.strategy));
  }
  if (upstream.health_check)
    SetHealthCheck(*upstream.health_check, *cluster.mutable_health_check());
  v1::CircuitBreaker& breaker = *cluster.mutable_circuit_breaker();
  breaker.set_per_endpoint(true);
  breaker.set_failure_ratio(upstream.breaker.failure_ratio);
  breaker.set_min_requests(upstream.breaker.min_requests);
  policy::SetDuration(upstream.breaker.open_duration, *breaker.mutable_open_duration());
  return cluster;
}

void AddEndpoints(const std::string& name, const model::Upstream& upstream, bool from_cluster,
                  Output& output) {
  v1::Resource resource;
  resource.set_name(name);
  v1::Endpoints& endpoints = *resource.mutable_endpoints();
  endpoints.set_refuse_local(from_cluster);
  const bool weighted = upstream.strategy == Strategy::kWeighted;
  for (const model::UpstreamTarget& target : upstream.targets) {
    if (weighted && target.weight == 0) continue;
    v1::Endpoint& endpoint = *endpoints.add_endpoints();
    endpoint.set_port(target.port);
    if (weighted) endpoint.set_weight(target.weight);
    if (const std::optional<std::string> ip = model::CanonicalIp(target.host)) {
      endpoint.add_addresses(*ip);
    } else {
      endpoint.set_dns_name(target.host);
    }
  }
  output.AddOnce(std::move(resource));
}

std::string AddCluster(v1::Cluster cluster, const std::string& endpoints, std::string_view suffix,
                       const policy::Effective& effective, Output& output) {
  cluster.set_endpoints(endpoints);
  std::string name =
      absl::StrCat(endpoints, suffix, policy::ApplyToCluster(effective, /*stream=*/false, cluster));
  v1::Resource resource;
  resource.set_name(name);
  *resource.mutable_cluster() = std::move(cluster);
  output.AddOnce(std::move(resource));
  return name;
}

}  // namespace

std::optional<model::Status> TranslateUpstream(const model::Object& upstream, View& view) {
  model::Status status = upstream.EmptyStatus();
  status.conditions = {Verdict(kAccepted, Faults(upstream, view))};
  return status;
}

std::string AddUpstream(const model::Object& route, const std::string& name, const Scope& scope,
                        const policy::Effective& effective, View& view, Output& output,
                        Problems& unresolved) {
  // Each virtual gateway balances by itself.
  const std::string suffix =
      scope.virtual_gateway != nullptr ? "@" + scope.virtual_gateway->key.Path() : "";
  const auto& in_file = view.config().upstreams;
  const auto found = in_file.find(name);
  if (found != in_file.end() && MayUse(route, found->second, view)) {
    const std::string key = absl::StrCat("upstreams[", name, "]");
    const std::string endpoints = absl::StrCat("ConfigFile/", key);
    v1::Cluster cluster = ClusterOf(found->second);
    SetConfigSource(key, *cluster.mutable_source());
    AddEndpoints(endpoints, WithoutRefusedTargets(found->second, view, unresolved),
                 /*from_cluster=*/false, output);
    return AddCluster(std::move(cluster), endpoints, suffix, effective, output);
  }

  const model::ObjectKey key{Kind::kOctopusUpstream, route.key.ns, name};
  const Referrer from{route, "spec.upstream", "its requests get 503"};
  const model::Object* object = view.Get(key);
  model::Upstream upstream;
  if (object == nullptr && found != in_file.end()) {
    unresolved.push_back(from.Fail(
        "RefNotPermitted",
        absl::StrCat("the config file's upstream ", name, " is not for this namespace"),
        absl::StrCat("Ask the administrator to add ", route.key.ns, " to its namespaces.")));
  } else if (object == nullptr) {
    unresolved.push_back(from.Fail("BackendNotFound",
                                   absl::StrCat(key.ToString(), " does not exist"),
                                   "Create it, or name an upstream of the config file."));
  } else if (!Faults(*object, view).empty()) {
    unresolved.push_back(from.Fail("BackendNotFound", absl::StrCat(key.ToString(), " is refused"),
                                   "Its status says why."));
  } else {
    upstream = object->as<model::Upstream>();
  }
  // A name that no object can have must not come out as that of another's cluster.
  const std::string endpoints =
      absl::StrCat("OctopusUpstream/", key.Path(), object == nullptr ? "/absent" : "");
  v1::Cluster cluster = ClusterOf(upstream);
  policy::SetSource(key, *cluster.mutable_source());
  AddEndpoints(endpoints, upstream, object == nullptr || object->origin == model::Origin::kCluster,
               output);
  return AddCluster(std::move(cluster), endpoints, suffix, effective, output);
}

absl::StatusOr<std::string> AddOrigin(const Referrer& from, std::string_view origin, bool verify,
                                      const policy::Effective& effective, View& view,
                                      Output& output, Problems& unresolved) {
  const model::Object& route = from.object;
  static const LazyRE2 kOrigin = {
      R"((https?)://(?:\[([[:xdigit:]:.]+)\]|((?:[-\w]{1,63}\.)*[-\w]{1,63}\.?))(?::(\d{1,5}))?/?)"};
  std::string scheme;
  std::string v6;
  std::string host;
  std::string digits;
  const bool fits =
      RE2::FullMatch(absl::AsciiStrToLower(origin), *kOrigin, &scheme, &v6, &host, &digits);
  int port = scheme == "https" ? 443 : 80;
  if (!fits || (!v6.empty() && !model::CanonicalIp(v6)) ||
      (!digits.empty() && (!absl::SimpleAtoi(digits, &port) || port == 0 || port > 65535))) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", origin, "\" is not http(s)://host[:port], with no path"));
  }
  host += v6;
  const bool from_cluster = route.origin == model::Origin::kCluster;
  if (from_cluster && IsLocal(host)) return absl::InvalidArgumentError(absl::StrCat(host, kLocal));
  if (std::optional<Problem> problem = CheckDestination(from, host, view)) {
    AddDistinct(*problem, unresolved);
    return "";
  }

  const model::Upstream upstream{.targets = {{host, port}}};
  v1::Cluster cluster = ClusterOf(upstream);
  // The breaker is one of the defaults that Gateway API's routes do not take.
  if (model::IsRoute(route.key.kind)) cluster.clear_circuit_breaker();
  policy::SetSource(route.key, *cluster.mutable_source());
  if (scheme == "https") {
    cluster.mutable_tls()->set_server_name(host);
    cluster.mutable_tls()->set_insecure(!verify);
  }
  const std::string endpoints =
      absl::StrCat(model::InfoOf(route.key.kind).name, "/", route.key.Path(), "/origin");
  AddEndpoints(endpoints, upstream, from_cluster, output);
  return AddCluster(std::move(cluster), endpoints, "", effective, output);
}

std::vector<v1::Resource> TranslateAliases(const model::ObjectKey& service,
                                           const std::vector<Reach>& reaches, View& view) {
  std::vector<v1::Resource> resources;
  const model::Object* object = view.Get(service);
  if (object == nullptr || !IsInReach(service.ns, view)) return resources;
  const auto& spec = object->as<model::Service>();
  if (!spec.external_name.empty()) return resources;
  for (const model::Port& port : spec.ports) {
    const auto reaches_it = [&](const Reach& reach) {
      return (reach.service.empty() || reach.service == service.name) &&
             (reach.port == 0 || reach.port == port.number);
    };
    if (port.protocol != "TCP" || std::ranges::none_of(reaches, reaches_it)) continue;
    const Need need{service, Need::Form::kTcpEndpoints, port.number};
    resources.push_back(*TranslateNeed(need, view));

    v1::Resource& resource = resources.emplace_back();
    resource.set_name(need.ResourceName() + "/convention");
    v1::Cluster& cluster = *resource.mutable_cluster() = ClusterOf({});
    policy::SetSource(service, *cluster.mutable_source());
    cluster.set_endpoints(need.ResourceName());
    cluster.set_alias(absl::StrCat(service.name, ".", service.ns, ".svc:", port.number));
    if (port.app_protocol == "kubernetes.io/h2c") cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP2);
  }
  return resources;
}

}  // namespace cuttle::translate
