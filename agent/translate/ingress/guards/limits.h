#pragma once

#include "agent/translate/ingress/common/location.h"

namespace cuttle::translate::ingress {

// The limit-* options: rates, connections and bandwidth.
void AddLimits(Location& location);

}  // namespace cuttle::translate::ingress
