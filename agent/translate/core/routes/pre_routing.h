#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/translate/core/routes/form.h"
#include "agent/translate/core/routes/result.h"

// What listeners do to every request before it is routed: their filters, and tracing. Each
// listener that does either gets a route with `pre_routing`.
namespace cuttle::translate {

// For the listeners of one object. It lives within one translation.
struct PreRoutingForm {
  struct Listener {
    const ParentListener& listener;
    // Where it has its filters, for messages.
    std::string field;
    // In order. Each holds one filter.
    std::vector<FilterRefs> filters;
    Problems degraded;
  };

  struct Tracing {
    model::ObjectKey policy;
    // Without its cluster and authority.
    v1::ListenerTracing settings;
    // With none, requests are not traced.
    std::optional<BackendRef> collector;
  };

  const model::Object& owner;
  const Parent& parent;
  v1::Route::Origin origin = v1::Route::ORIGIN_UNSPECIFIED;
  std::vector<Listener> listeners;
  // Unset: as the config file says.
  std::optional<Tracing> tracing;
};

struct PreRoutingResult {
  Output output;
  RouteLinks links;
  // By the listener's name. Only those that have any.
  std::map<std::string, ListenerFindings> findings;
};

PreRoutingResult LowerPreRouting(const PreRoutingForm& form, View& view);

}  // namespace cuttle::translate
