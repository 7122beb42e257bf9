#pragma once

#include "agent/translate/core/routes/result.h"

namespace cuttle::translate::octopus {

// For an OctopusRoute or a route of the config file.
RouteResult TranslateRoute(const model::Object& route, View& view);

}  // namespace cuttle::translate::octopus
