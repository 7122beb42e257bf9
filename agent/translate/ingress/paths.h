#pragma once

#include "agent/translate/ingress/common/location.h"

namespace cuttle::translate::ingress {

// Gives a location the matches for its `path`, as ingress-nginx has them in the host's mode. A
// regular expression that we cannot express closes the rule, which then takes all that it might
// have.
void AddPathMatches(bool exact, Location& location);

}  // namespace cuttle::translate::ingress
