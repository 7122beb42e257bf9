#include "agent/policy/targets.h"

#include <algorithm>
#include <span>
#include <utility>

namespace cuttle::policy {

using model::Kind;

std::optional<Target> ResolveTarget(const model::Object& policy,
                                    const model::PolicyTarget& written) {
  std::optional<model::ObjectKey> key = written.ref.Resolve(policy.key.ns);
  if (!key) return std::nullopt;
  const Kind kind = key->kind;
  const bool takes =
      policy.key.kind == Kind::kOctopusPolicy
          ? kind == Kind::kHttpRoute || kind == Kind::kGrpcRoute || kind == Kind::kOctopusRoute
          : model::HasListeners(kind) || model::IsRoute(kind);
  if (!takes) return std::nullopt;
  return Target{*std::move(key), written.section};
}

std::vector<Target> TargetsOf(const model::Object& policy) {
  const auto* traffic = policy.if_is<model::TrafficPolicy>();
  std::vector<Target> targets;
  for (const model::PolicyTarget& written :
       traffic != nullptr ? std::span(traffic->targets)
                          : std::span(&policy.as<model::OctopusPolicy>().target, 1)) {
    if (auto target = ResolveTarget(policy, written)) targets.push_back(*std::move(target));
  }
  return targets;
}

bool HasSection(const model::Object& target, const std::string& name) {
  const auto has = [&](const auto& items) {
    return std::ranges::any_of(items, [&](const auto& item) { return item.name == name; });
  };
  if (const auto* route = target.if_is<model::Route>()) return has(route->rules);
  if (const auto* set = target.if_is<model::ListenerSet>()) return has(set->listeners);
  const auto* gateway = target.if_is<model::Gateway>();
  return gateway != nullptr && has(gateway->listeners);
}

}  // namespace cuttle::policy
