#pragma once

#include <vector>

#include "agent/translate/core/policies/attach.h"

// TrafficPolicy. It is Cuttle's own kind, and attaches and reports as Gateway API's policies do.
namespace cuttle::translate::gateway_api {

OverlayPolicyResult TranslateTrafficPolicy(const model::Object& policy, View& view);

// `uses` are the policy's, sorted.
model::Status TrafficPolicyStatus(const OverlayPolicyResult& result,
                                  const std::vector<PolicyUse>& uses);

}  // namespace cuttle::translate::gateway_api
