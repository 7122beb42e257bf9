#pragma once

#include <vector>

#include "agent/model/object.h"
#include "agent/translate/backends.h"
#include "agent/translate/problem.h"

namespace cuttle::translate {

struct RulesResult {
  // Only the rules are set.
  v1::Route route;
  // The indexes of the rules that could not be honoured, and why.
  std::vector<size_t> invalid_rules;
  Problems invalid;
  Problems unresolved;
};

// A bad rule is not a failure: it keeps what matches it can, and answers 500.
RulesResult TranslateRules(const model::Object& route, BackendResolver& backends);

}  // namespace cuttle::translate
