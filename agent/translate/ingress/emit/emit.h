#pragma once

#include <vector>

#include "agent/translate/core/view.h"
#include "agent/translate/emission.h"

// Writes the listeners and rules that the front end makes of Ingresses as Gateway API objects and
// TrafficPolicies. It does not interpret the annotations a second time.
namespace cuttle::translate::ingress {

// As in translators.h.
std::vector<Emitted> Emit(const EmitOptions& options, View& view);

}  // namespace cuttle::translate::ingress
