#pragma once

#include <vector>

#include "agent/translate/core/policies/attach.h"

// OctopusPolicy.
namespace cuttle::translate::octopus {

OverlayPolicyResult TranslatePolicy(const model::Object& policy, View& view);

// `uses` are the policy's, sorted.
model::Status PolicyStatus(const OverlayPolicyResult& result, const std::vector<PolicyUse>& uses);

}  // namespace cuttle::translate::octopus
