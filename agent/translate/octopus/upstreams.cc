#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/translate/core/backends/destinations.h"
#include "agent/translate/core/backends/static_cluster.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/octopus/octopus.h"
#include "agent/translate/octopus/rules.h"

namespace cuttle::translate::octopus {
namespace {

using model::Kind;
using Strategy = model::Upstream::Strategy;

Problems UpstreamProblems(const model::Object& upstream, View& view) {
  Problems problems = UnsupportedIn(upstream, "", kInvalid, "Its routes answer 503.");
  const std::vector<model::UpstreamTarget>& targets = upstream.as<model::Upstream>().targets;
  for (size_t i = 0; i < targets.size(); ++i) {
    const std::string& host = targets[i].host;
    if (host.empty()) continue;
    const Referrer from{upstream, absl::StrCat("spec.targets[", i, "].host"),
                        "its routes answer 503"};
    if (const absl::Status local = CheckNotLocal(upstream, host); !local.ok()) {
      problems.push_back(from.Fail(kInvalid, local.message(), "Name another address."));
    } else if (std::optional<Problem> problem = CheckDestination(from, host, view)) {
      problems.push_back(*std::move(problem));
    }
  }
  return problems;
}

bool MayUseUpstream(const model::Object& route, const model::Upstream& in_file, View& view) {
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

v1::Balancing::Policy BalancingOf(Strategy strategy) {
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
      return v1::Balancing::POLICY_ROUND_ROBIN;
    case Strategy::kDefault:
    case Strategy::kAdaptive:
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

StaticCluster MakeCluster(std::string name, const model::Upstream& upstream, bool from_cluster) {
  StaticCluster backends{.name = std::move(name), .per_virtual_gateway = true};
  ConfigureCluster(upstream, backends.cluster);
  backends.endpoints.set_refuse_local(from_cluster);
  const bool weighted =
      upstream.strategy == Strategy::kWeighted || upstream.strategy == Strategy::kAdaptive;
  for (const model::UpstreamTarget& target : upstream.targets) {
    if (weighted && target.weight == 0) continue;
    v1::Endpoint& endpoint = AddEndpoint(target.host, target.port, backends.endpoints);
    if (weighted) endpoint.set_weight(target.weight);
  }
  return backends;
}

}  // namespace

std::optional<model::Status> TranslateUpstream(const model::Object& upstream, View& view) {
  model::Status status = upstream.EmptyStatus();
  status.conditions = {Verdict(kAccepted, UpstreamProblems(upstream, view))};
  return status;
}

StaticCluster ResolveUpstream(const model::Object& route, const std::string& name, View& view,
                              Problems& unresolved) {
  const auto& in_file = view.config().upstreams;
  const auto found = in_file.find(name);
  if (found != in_file.end() && MayUseUpstream(route, found->second, view)) {
    const std::string key = absl::StrCat("upstreams[", name, "]");
    StaticCluster backends =
        MakeCluster("ConfigFile/" + key, WithoutRefusedTargets(found->second, view, unresolved),
                    /*from_cluster=*/false);
    SetConfigSource(key, *backends.cluster.mutable_source());
    return backends;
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
  } else if (!UpstreamProblems(*object, view).empty()) {
    unresolved.push_back(from.Fail("BackendNotFound", absl::StrCat(key.ToString(), " is refused"),
                                   "Its status says why."));
  } else {
    upstream = object->as<model::Upstream>();
  }
  // The name of a missing upstream is unchecked, and must not collide with another cluster's.
  StaticCluster backends =
      MakeCluster(absl::StrCat("OctopusUpstream/", key.Path(), object == nullptr ? "/absent" : ""),
                  upstream, object == nullptr || object->origin == model::Origin::kCluster);
  policy::SetSource(key, *backends.cluster.mutable_source());
  return backends;
}

void ConfigureCluster(const model::Upstream& upstream, v1::Cluster& cluster) {
  cluster.set_endpoint_as_host(true);
  if (const auto how = BalancingOf(upstream.strategy); how != v1::Balancing::POLICY_UNSPECIFIED) {
    cluster.mutable_balancing()->set_policy(how);
    // Nothing else would take an instance that answers only 5xx out of this rotation.
    if (!upstream.breaker) cluster.mutable_ejection()->set_server_errors(true);
  }
  if (upstream.health_check) {
    SetHealthCheck(*upstream.health_check, *cluster.mutable_health_check());
  }
  if (!upstream.breaker) return;
  v1::CircuitBreaker& breaker = *cluster.mutable_circuit_breaker();
  breaker.set_per_endpoint(true);
  breaker.set_failure_ratio(upstream.breaker->failure_ratio);
  breaker.set_min_requests(upstream.breaker->min_requests);
  policy::SetDuration(upstream.breaker->open_duration, *breaker.mutable_open_duration());
}

}  // namespace cuttle::translate::octopus
