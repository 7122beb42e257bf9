#pragma once

#include "agent/translate/core/routes/result.h"
#include "agent/translate/core/view.h"

// The default host's own route: /healthz, and the default backend for what no Ingress takes.
namespace cuttle::translate::ingress {

model::Object DefaultHostRoute();
RouteResult TranslateDefaultHostRoute(const model::Object& route, View& view);

}  // namespace cuttle::translate::ingress
