#pragma once

#include "agent/translate/ingress/rewrites/block.h"

namespace cuttle::translate::ingress {

// enable-cors and the annotations that qualify it, as branches of a location. Gateway API's CORS
// differs: it answers only true preflights, and never sends "*" with credentials.
void AddCorsBranches(const OptionReader& annotations, Block& block);

}  // namespace cuttle::translate::ingress
