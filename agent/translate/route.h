#pragma once

#include <string>
#include <utility>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/output.h"
#include "agent/translate/view.h"

namespace cuttle::translate {

// What a route counts for in the status of other objects. Each list is sorted and distinct.
struct RouteLinks {
  // The listeners that it is attached to and accepted on: their owner and their resource's name.
  std::vector<std::pair<model::ObjectKey, std::string>> listeners;
  // Policies on its backends, each with a Gateway that it brings them to.
  std::vector<std::pair<model::ObjectKey, model::ObjectKey>> policies;
  std::vector<Claim> claims;
};

struct RouteResult {
  Output output;
  model::Status status;
  RouteLinks links;
};

// For a route of any kind. It yields a Route resource for each Gateway that it joins, since how a
// backend is reached depends on the Gateway. A bad reference is not a failure: it gives a rule that
// answers 500 and a condition that says why.
RouteResult TranslateRoute(const model::Object& route, View& view);

}  // namespace cuttle::translate
