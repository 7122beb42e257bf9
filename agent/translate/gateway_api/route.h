#pragma once

#include "agent/translate/core/routes/result.h"

namespace cuttle::translate::gateway_api {

// For an HTTPRoute, GRPCRoute, TLSRoute, TCPRoute or UDPRoute.
RouteResult TranslateRoute(const model::Object& route, View& view);

}  // namespace cuttle::translate::gateway_api
