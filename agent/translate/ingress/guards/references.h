#pragma once

#include <string_view>

#include "agent/translate/ingress/common/options.h"

namespace cuttle::translate::ingress {

// The entries of the Secret or ConfigMap that a guard's option names. Null if it cannot be had, and
// then its paths are closed.
const model::StringMap* FetchGuardData(const OptionReader& options, std::string_view name,
                                       const model::ObjectKey& key, View& view);

}  // namespace cuttle::translate::ingress
