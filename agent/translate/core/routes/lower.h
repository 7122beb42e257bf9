#pragma once

#include <vector>

#include "agent/translate/core/routes/form.h"
#include "agent/translate/core/routes/result.h"

namespace cuttle::translate {

// Attaches a route, overlays its policies and adds its resources and links to `result`. Attachments
// with the same policies and backends share one Route resource. A bad rule or reference is not a
// failure: the rule answers 500. Returns the findings for each group of `route.attachments`.
std::vector<Findings> LowerRoute(const RouteForm& route, View& view, RouteResult& result);

}  // namespace cuttle::translate
