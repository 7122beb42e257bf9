#pragma once

#include <string_view>

#include "agent/translate/ingress/common/location.h"
#include "agent/translate/ingress/rewrites/variables.h"

namespace cuttle::translate::ingress {

// auth-url and its companions, or else the ConfigMap's global-auth-*. Returns whether the location
// has got a filter.
bool AddExternalAuth(Location& location, const KnownVariables& variables);

// Whether that service's answer gives the backend this header.
bool AuthServiceSets(const Location& location, std::string_view header);

}  // namespace cuttle::translate::ingress
