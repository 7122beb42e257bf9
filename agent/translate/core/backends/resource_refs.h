#pragma once

#include <optional>

#include "agent/translate/core/output.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// The Endpoints or the Secret that `ref` names. Nothing if its object is gone.
std::optional<v1::Resource> TranslateResourceRef(const ResourceRef& ref, View& view);

}  // namespace cuttle::translate
