#include <map>

#include "absl/strings/str_cat.h"
#include "agent/policy/settings.h"
#include "agent/translate/gateway_api/gateway_api.h"

namespace cuttle::translate::gateway_api {

std::vector<policy::Layer> TrafficPolicyLayers(const model::Object& object) {
  const auto& spec = object.as<model::TrafficPolicy>();
  std::vector<policy::Layer> layers;
  if (!spec.overrides.is_null()) {
    layers.push_back(policy::EmptyLayer(object, "spec.overrides", /*overrides=*/true));
    policy::AddSettings(spec.overrides, layers.back());
  }
  layers.push_back(policy::EmptyLayer(object, "spec.defaults"));
  policy::AddSettings(spec.defaults, layers.back());
  layers.back().broken = !object.unsupported.empty();
  return layers;
}

OverlayPolicyResult TranslateTrafficPolicy(const model::Object& policy, View& view) {
  const auto& spec = policy.as<model::TrafficPolicy>();
  PolicyForm form{.object = policy,
                  .layers = TrafficPolicyLayers(policy),
                  .target_hint = "Name a Gateway, a ListenerSet or a route, with its group."};
  for (size_t i = 0; i < spec.targets.size(); ++i) {
    form.targets.push_back({absl::StrCat("spec.targetRefs[", i, "]"), spec.targets[i]});
  }
  OverlayPolicyResult result = AttachPolicy(form, view);

  // Without a target it is its own ancestor, so that its status can report its faults.
  if (spec.targets.empty()) result.ancestors.emplace_back(policy.key, Problems());
  result.status = StatusBesideOthers(policy, spec.recorded_ancestors, view);
  return result;
}

model::Status TrafficPolicyStatus(const OverlayPolicyResult& result,
                                  const std::vector<PolicyUse>& uses) {
  // Only routes show whether it is incomplete, and those of any ancestor do.
  const PolicyReport common(result, /*applied=*/!uses.empty());
  std::map<model::ObjectKey, PolicyReport> reports;
  const auto under = [&](const model::ObjectKey& ancestor) -> PolicyReport& {
    return reports.try_emplace(ancestor, common).first->second;
  };
  for (const PolicyUse& use : uses) under(use.ancestor).Add(use);
  for (const auto& [ancestor, problems] : result.ancestors) {
    Append(problems, under(ancestor).rejected_targets);
  }

  model::Status status = result.status;
  for (const auto& [ancestor, report] : reports) {
    if (status.parents.size() == kMaxAncestors) break;
    const model::KindInfo& info = model::InfoOf(ancestor.kind);
    status.parents.push_back(
        {{std::string(info.group), std::string(info.name), ancestor.ns, ancestor.name},
         report.Conditions()});
  }
  if (reports.empty()) {
    status.notes = Complaints({.conditions = PolicyReport(result, /*applied=*/true).Conditions()});
  }
  return status;
}

}  // namespace cuttle::translate::gateway_api
