#pragma once

#include <vector>

#include "agent/operator/render/component.h"

namespace cuttle::lifecycle {

// The agents' certificate, its CA, and the bundle that trusts it. Of all components only this one
// is not pure: it draws keys.
Component Certificates();

// The pods and Service of each dedicated Gateway and OctopusGateway.
Component DedicatedGateways();

// The ports of shared Gateways and Ingresses on the edge Service, and the further Services for UDP
// and HTTP/3.
Component EdgeService();

// Those three, and every variant's.
std::vector<Component> AllComponents();

}  // namespace cuttle::lifecycle
