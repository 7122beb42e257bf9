#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/translate/core/listeners/clients.h"
#include "agent/translate/core/listeners/merge.h"

// The status of a group of listeners, in Gateway API's conditions.
namespace cuttle::translate {

// What the rest of the agent knows about one listener.
struct ListenerState {
  enum class Proxy : uint8_t {
    kPending,
    kServing,
    // It is served, but not over HTTP/3.
    kDegraded,
    kPortUnavailable,
    kAddressUnavailable,
    kInvalid
  };

  int attached_routes = 0;
  Proxy proxy = Proxy::kPending;
  // The proxy's words for a failure.
  std::string message;
  ListenerFindings filters;
};

// `clients` and `states` have one for each of the group's listeners.
model::Status GroupStatus(const ListenerGroup& group, const MergedGroup& merged,
                          const std::vector<ListenerClients>& clients,
                          const std::vector<ListenerState>& states);

}  // namespace cuttle::translate
