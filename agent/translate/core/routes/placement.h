#pragma once

#include <vector>

#include "agent/translate/core/routes/result.h"

namespace cuttle::translate {

// All that a route's rules depend on where it is attached. They are lowered once for each distinct
// placement.
struct Placement {
  const Parent& parent;
  // Null unless it has policies that its Gateway's other listeners lack.
  const ParentListener* listener = nullptr;
  // Null if it has none there.
  const model::Object* virtual_gateway = nullptr;
  // The route carries bytes that we did not decrypt, so no policy adds TLS to them.
  bool opaque = false;
};

// A route in one placement.
struct PlacedRoute {
  v1::Route route;
  Output output;
  Findings findings;
  std::vector<PolicyUse> policies;
  std::vector<ServicePattern> dynamic_backends;
};

}  // namespace cuttle::translate
