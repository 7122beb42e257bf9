#pragma once

#include <optional>

#include "agent/translate/core/output.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// The Endpoints or the Secret that a need names. Nothing if its object is gone.
std::optional<v1::Resource> TranslateNeed(const Need& need, View& view);

}  // namespace cuttle::translate
