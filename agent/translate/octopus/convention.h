#pragma once

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/routes/overlay.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// Adds the settings that run an OctopusRoute's convention to its own layer. A script that is
// missing or not granted is left out, so that the layout decides. `result` gets the Services whose
// pods the proxies must know of.
void AddConvention(const model::Object& route, const Scope& scope, View& view, policy::Layer& layer,
                   RulesResult& result);

}  // namespace cuttle::translate
