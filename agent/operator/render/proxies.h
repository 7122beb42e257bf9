#pragma once

#include <string>
#include <vector>

#include "agent/operator/render/survey.h"
#include "agent/operator/render/variant.h"

// The objects of one dedicated gateway. Pure.
namespace cuttle::lifecycle {

// On the Deployment of an OctopusGateway that has taken parameters from the GatewayClass.
inline constexpr std::string_view kClassParametersAnnotation = "cuttle.dev/class-parameters";

// The ConfigMap that is copied from the operator's.
Node RenderTrust(const SurveyedGateway& gateway, const Inputs& inputs);

// All of them, in the order to apply them. With any `faults`, they must not be applied.
std::vector<Node> RenderProxies(const SurveyedGateway& gateway, const Inputs& inputs,
                                std::vector<std::string>& faults);

}  // namespace cuttle::lifecycle
