#pragma once

#include <map>
#include <optional>
#include <vector>

#include "agent/translate/listeners.h"
#include "agent/translate/problem.h"

namespace cuttle::model {
struct GatewayConfig;
}

namespace cuttle::translate {

struct MergedListener {
  bool operator==(const MergedListener&) const = default;

  std::optional<Problem> conflict;
  // Its hostname or certificate overlaps with another listener's on the same port.
  std::optional<Problem> overlap;
};

// How one Gateway or ListenerSet fares among all that share the proxies.
struct Merged {
  bool operator==(const Merged&) const = default;

  // Whether its listeners without a conflict get their ports and hostnames.
  bool included = false;
  // If not, and its own plan does not say why.
  std::optional<Problem> excluded;
  std::vector<MergedListener> listeners;
  // Its Gateway's.
  GatewaySettings settings;
  int attached_listener_sets = 0;
};

// The config file's `edge` comes first, then what is wholly from files, then the cluster's Gateways
// by age, then the other ListenerSets. Within one object all listeners that conflict lose. A
// Gateway that clashes with anything earlier is left out whole, and a ListenerSet loses only the
// listeners that clash.
//
// A dedicated Gateway and its ListenerSets meet only each other.
//
// A ListenerSet whose Gateway is not in `groups` is not in the result.
std::map<model::ObjectKey, Merged> Merge(std::vector<const ListenerGroup*> groups,
                                         const model::GatewayConfig& edge);

}  // namespace cuttle::translate
