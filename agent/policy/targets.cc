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
  const std::span<const Kind> only = model::InfoOf(policy.key.kind).targets;
  const bool takes = only.empty() ? model::HasListeners(kind) || model::IsRoute(kind)
                                  : std::ranges::count(only, kind) > 0;
  if (!takes) return std::nullopt;
  return Target{*std::move(key), written.section};
}

std::vector<Target> TargetsOf(const model::Object& policy) {
  std::vector<Target> targets;
  for (const model::PolicyTarget& written : model::PolicyTargetsOf(&policy)) {
    if (auto target = ResolveTarget(policy, written)) targets.push_back(*std::move(target));
  }
  return targets;
}

bool HasSection(const model::Object& target, const std::string& name) {
  const auto has = [&](const auto& items) {
    return std::ranges::any_of(items, [&](const auto& item) { return item.name == name; });
  };
  const auto in = [&](const auto& spec) {
    if constexpr (requires { (*spec).rules.front().name; }) return has((*spec).rules);
    if constexpr (requires { (*spec).listeners; }) return has((*spec).listeners);
    return false;
  };
  return std::visit(in, target.spec);
}

}  // namespace cuttle::policy
