#pragma once

#include "agent/translate/ingress/common/location.h"
#include "agent/translate/ingress/rewrites/variables.h"

// Options of nginx's proxy module that have a setting to themselves. Each is null if it is not
// needed.
namespace cuttle::translate::ingress {

// proxy-body-size and proxy-request-buffering.
model::Node BodyLimitOf(const Location& location);

// proxy-redirect-from, proxy-redirect-to, proxy-cookie-domain and proxy-cookie-path.
model::Node RelocationOf(const Location& location, const KnownVariables& variables);

}  // namespace cuttle::translate::ingress
