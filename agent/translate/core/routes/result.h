#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/translate/core/backends/form.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/parent.h"
#include "agent/translate/core/policies/policy.h"

// What comes of translating a route.
namespace cuttle::translate {

// What a route counts for in the translation or status of other objects. Each list is sorted and
// distinct.
struct RouteLinks {
  // Counts the route in the listener's attachedRoutes.
  void AddListener(const ParentListener& listener) {
    std::pair entry(listener.owner, listener.resource);
    const auto place = std::ranges::lower_bound(listeners, entry);
    if (place == listeners.end() || *place != entry) listeners.insert(place, std::move(entry));
  }

  // The owner of each, and the name of its resource.
  std::vector<std::pair<model::ObjectKey, std::string>> listeners;
  // The policies on it and on its backends.
  std::vector<PolicyUse> policies;
  std::vector<Claim> claims;
  std::vector<ServicePattern> dynamic_backends;
};

struct RouteResult {
  Output output;
  // Nothing if it is for another installation to write.
  std::optional<model::Status> status;
  RouteLinks links;
};

// What is wrong with a route, for its front end to put into a status.
struct Findings {
  // The indexes of the rules that cannot be honoured, and why.
  std::vector<size_t> invalid_rules;
  Problems invalid;
  Problems unresolved;
  // What is wrong with its policies and filters, and is not the route's own fault.
  Problems degraded;
  // The routes that outrank it with one of its matches.
  Problems shadows;
};

}  // namespace cuttle::translate
