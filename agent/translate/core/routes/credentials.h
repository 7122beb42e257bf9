#pragma once

#include "agent/model/object.h"
#include "agent/translate/core/routes/chain.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// A key or token that one namespace checks opens all routes that it guards. So unless that
// namespace says to forward it, no other's backend may see it, nor any filter of another's that
// could pass it on. This adds `credentials` filters to a rule's `chain`, wherever what must be
// hidden changes:
//
//   withhold, the route's forwardAuth, restore, the Gateway's apiKey, withhold, the backend
void WithholdCredentials(const model::Object& route, View& view, Chain& chain);

}  // namespace cuttle::translate
