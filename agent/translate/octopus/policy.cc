#include "agent/translate/octopus/octopus.h"

namespace cuttle::translate::octopus {

OverlayPolicyResult TranslatePolicy(const model::Object& policy, View& view) {
  PolicyForm form{.object = policy,
                  .layers = PolicyLayers(policy),
                  .targets = {{"spec.targetRef", policy.as<model::OctopusPolicy>().targets[0]}},
                  .target_hint = "Name an HTTPRoute, a GRPCRoute or an OctopusRoute."};
  form.layers.front().limit_per_virtual_gateway = true;
  return AttachPolicy(form, view);
}

model::Status PolicyStatus(const OverlayPolicyResult& result, const std::vector<PolicyUse>& uses) {
  PolicyReport report(result, /*applied=*/!uses.empty());
  for (const PolicyUse& use : uses) report.Add(use);
  // Octopus accepts a policy before its route exists.
  for (const auto& [ancestor, problems] : result.ancestors)
    Append(problems, report.awaited_targets);

  model::Status status = result.status;
  status.conditions = report.Conditions();
  // All is well if there is only Accepted, as in Octopus.
  std::erase(status.conditions, Healthy(kResolvedRefs));
  return status;
}

}  // namespace cuttle::translate::octopus
