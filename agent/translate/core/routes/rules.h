#pragma once

#include "agent/translate/core/routes/overlay.h"

namespace cuttle::translate {

// Gives each rule its backends, policies and filters. Of the Route, only the rules are set.
PlacedRoute LowerRules(const RouteForm& route, const Placement& placement, View& view);

}  // namespace cuttle::translate
