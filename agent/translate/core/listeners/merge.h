#pragma once

#include <map>
#include <optional>
#include <vector>

#include "agent/translate/core/listeners/form.h"

namespace cuttle::model {
struct GatewayConfig;
}

namespace cuttle::translate {

struct MergedListener {
  bool operator==(const MergedListener&) const = default;

  std::optional<Problem> conflict;
  // Its hostname or certificate overlaps with another listener's on the same port.
  std::optional<Problem> overlap;
  // It has its port and hostname against later listeners, even if it is not served.
  bool claims = false;
  // Set if it is not served and a less specific listener would get its hosts. It then stays on the
  // socket under this protocol, and turns them away.
  v1::Listener::Protocol blocks = v1::Listener::PROTOCOL_UNSPECIFIED;
  // As in ParentListener.
  std::optional<model::ObjectKey> within;
};

// The outcome of the merge for one group.
struct MergedGroup {
  bool operator==(const MergedGroup&) const = default;

  // Whether its usable listeners without a conflict are served.
  bool included = false;
  // If not, and its own plan does not say why.
  std::optional<Problem> excluded;
  std::vector<MergedListener> listeners;
  // Its Gateway's.
  GatewaySettings settings;
  int attached_listener_sets = 0;
  // As in Parent.
  bool has_https = false;
};

// Gives out ports and hostnames, listener by listener. Those of files come first, then those of
// trusted namespaces, then those whose status shows that they have them already, and last the rest
// by age. A listener loses if it cannot share a socket with an earlier one, or if their hostnames
// overlap and their owners differ. Only the administrator's may share the socket of `edge`.
//
// A dedicated Gateway and its ListenerSets meet only each other.
//
// A ListenerSet whose Gateway is not in `groups` is not in the result.
std::map<model::ObjectKey, MergedGroup> Merge(const std::vector<const ListenerGroup*>& groups,
                                              const model::GatewayConfig& edge);

}  // namespace cuttle::translate
