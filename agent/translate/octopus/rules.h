#pragma once

#include "agent/model/object.h"
#include "agent/translate/core/routes/overlay.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// For an OctopusRoute or a route of the config file. A bad one keeps what matches it can, and
// answers 500.
RulesResult TranslateOctopusRules(const model::Object& route, const Scope& scope, View& view);

}  // namespace cuttle::translate
