#pragma once

#include <string>
#include <vector>

#include "agent/operator/render/survey.h"
#include "agent/operator/render/variant.h"

// The objects of one dedicated gateway. Pure.
namespace cuttle::lifecycle {

// The ConfigMap that is copied from the operator's.
Node RenderTrust(const SurveyedGateway& gateway, const Inputs& inputs);

// All of them, in the order to apply them. With any `faults`, they must not be applied.
std::vector<Node> RenderProxies(const SurveyedGateway& gateway, const Inputs& inputs,
                                std::vector<std::string>& faults);

}  // namespace cuttle::lifecycle
