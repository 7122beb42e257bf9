#pragma once

#include "agent/translate/core/listeners/merge.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/parent.h"

// The resources of a group of listeners, and what routes see of it.
namespace cuttle::translate {

struct GroupResult {
  Parent parent;
  Output output;
};

GroupResult TranslateGroup(const ListenerGroup& group, const MergedGroup& merged,
                           const Options& options);

}  // namespace cuttle::translate
