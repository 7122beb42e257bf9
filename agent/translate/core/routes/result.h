#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/routes/overlay.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// What a route counts for in the status of other objects. Each list is sorted and distinct.
struct RouteLinks {
  // The listeners that it is attached to and accepted on: their owner and their resource's name.
  std::vector<std::pair<model::ObjectKey, std::string>> listeners;
  // The policies on it and on its backends.
  std::vector<PolicyUse> policies;
  std::vector<Claim> claims;
  std::vector<Reach> reaches;
};

struct RouteResult {
  Output output;
  // Nothing if it is for another installation to write.
  std::optional<model::Status> status;
  RouteLinks links;
};

// For a route of Gateway API. It yields a Route resource for each scope that it is served in. A bad
// reference is not a failure: it gives a rule that answers 500 and a condition that says why.
RouteResult TranslateRoute(const model::Object& route, View& view);

// The same for an OctopusRoute or a route of the config file.
RouteResult TranslateOctopusRoute(const model::Object& route, View& view);

}  // namespace cuttle::translate
