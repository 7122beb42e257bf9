#pragma once

#include "agent/translate/ingress/common/location.h"

// How long a backend is waited for, and when another attempt is made.
namespace cuttle::translate::ingress {

// What an annotation says is the route's own. The rest is inherited, so any policy replaces it.
void AddTimeoutsAndRetries(Location& location);

}  // namespace cuttle::translate::ingress
