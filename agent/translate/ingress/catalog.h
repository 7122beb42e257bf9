#pragma once

#include <vector>

#include "agent/translate/ingress/common/options.h"

// All annotations and ConfigMap keys of ingress-nginx, and what becomes of those that no folder
// acts on.
namespace cuttle::translate::ingress {

std::vector<OptionGroup> AllOptionGroups();

// Each reports the options that are unsupported or unknown, and closes on those that may be guards.
void CheckAnnotations(const OptionReader& annotations);
void CheckConfigKeys(const OptionReader& config);

}  // namespace cuttle::translate::ingress
