#pragma once

#include "agent/translate/core/routes/form.h"

namespace cuttle::translate::gateway_api {

// Fills in `rules` and `invalid`.
void AddRules(View& view, RouteForm& route);

}  // namespace cuttle::translate::gateway_api
