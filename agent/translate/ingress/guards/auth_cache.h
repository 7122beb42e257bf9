#pragma once

#include <string_view>

#include "agent/model/document.h"
#include "agent/translate/ingress/common/location.h"

namespace cuttle::translate::ingress {

// Adds auth-cache-key and auth-cache-duration to a `forwardAuth`. `prefix` is "" or "global-".
void AddAuthCache(const Location& location, const OptionReader& options, std::string_view prefix,
                  model::Node& config);

}  // namespace cuttle::translate::ingress
