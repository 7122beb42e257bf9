#pragma once

#include "agent/translate/ingress/common/location.h"

// The ConfigMap's gzip and Brotli.
namespace cuttle::translate::ingress {

void AddCompression(Location& location);

}  // namespace cuttle::translate::ingress
