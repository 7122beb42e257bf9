#pragma once

#include "agent/translate/ingress/common/location.h"

// Copies of a location's requests.
namespace cuttle::translate::ingress {

void AddMirror(Location& location);

}  // namespace cuttle::translate::ingress
