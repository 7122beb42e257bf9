#pragma once

#include "agent/translate/core/backends/resolver.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// The filter that asks a pool's endpoint picker, for the end of a backend's chain.
const SharedFilters& PickerFilter(const ResolvedBackend::Picker& picker, View& view);

}  // namespace cuttle::translate
