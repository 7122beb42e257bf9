#pragma once

#include <array>
#include <vector>

#include "agent/model/object.h"
#include "agent/model/static_config.h"

// Which changes are unsafe while a guard may be missing. Pure. A null object does not exist.
namespace cuttle::reconcile {

// Whether the change may let a request through that was not let through before: a new or wider
// route, whatever attaches a route anew, and the removal of a guard. If in doubt, it does.
bool Widens(const model::Object* before, const model::Object* after);

// The same for the routes of the config file, and its settings for Ingresses.
bool Widens(const model::StaticConfig& before, const model::StaticConfig& after);

// Whether a route gains a backend, which may have a policy of its own.
bool AddsBackend(const model::Object* before, const model::Object* after);

// Whether the change may take a guard off routes that do not name it.
bool LiftsGuard(const model::Object* before, const model::Object* after);

// Whether it is an Ingress with a guard that holds for the other Ingresses of its hosts.
bool GuardsHosts(const model::Object* object);

// A route's namespace, with one of its hostnames and paths. Routes that share a place are likely to
// be each other's replacement.
// It is their SHA-256, or each long path would be held again for each hostname.
using Place = std::array<unsigned char, 32>;
std::vector<Place> PlacesOf(const model::Object* object);

}  // namespace cuttle::reconcile
