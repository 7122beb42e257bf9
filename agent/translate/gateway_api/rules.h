#pragma once

#include "agent/model/object.h"
#include "agent/translate/core/routes/overlay.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// For a route of Gateway API. A bad rule is not a failure: it keeps what matches it can, and
// answers 500.
RulesResult TranslateRules(const model::Object& route, const Scope& scope, View& view);

}  // namespace cuttle::translate
