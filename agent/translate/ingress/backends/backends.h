#pragma once

#include <vector>

#include "agent/translate/ingress/common/location.h"

// Where requests go, and how: Services, protocols, timeouts, balancing, canaries and error pages.
namespace cuttle::translate::ingress {

OptionGroup BackendOptions();

// For a location that forwards.
void AddBackends(Location& location);

// The rules that stand for the location's, which is complete. There are several where a header or a
// cookie chooses the backend, or the client's scheme its protocol.
std::vector<RuleForm> SplitByBackend(Location& location);

// What is wrong with the annotations of a canary, which has no location of its own.
Problems CheckCanaryOptions(const model::Object& canary, View& view);

}  // namespace cuttle::translate::ingress
