#pragma once

#include "agent/translate/ingress/common/options.h"
#include "agent/translate/ingress/rewrites/steps.h"

// What the controller's ConfigMap forbids.
namespace cuttle::translate::ingress {

// block-user-agents and block-referers.
Nodes BlocklistSteps(const OptionReader& config);

// allow-snippet-annotations and annotation-value-word-blocklist, for one annotation. One that is
// forbidden is reported as Broken.
bool IsPermitted(const OptionReader& annotations, std::string_view name,
                 const OptionReader& config);

}  // namespace cuttle::translate::ingress
