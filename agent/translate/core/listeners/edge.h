#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/model/static_config.h"
#include "agent/translate/core/listeners/lower.h"

// The edge is the config file's `gateway.listen`: one more shared listener. The administrator's
// listeners on its port join it, on its address and under its TLS rules. A request sees only the
// most specific listener of a socket, so the edge's routes attach to all of them.
namespace cuttle::translate {

// Whether a shared Gateway's TCP listener that binds these would be on the edge's socket.
bool IsEdgeSocket(const model::GatewayConfig& edge, int port,
                  const std::vector<std::string>& addresses);

// Why a listener of a shared Gateway cannot be served beside the edge. `addresses` are those that
// it would bind.
std::optional<Problem> FindEdgeClash(const model::GatewayConfig& edge, const ListenerGroup& group,
                                     size_t index, v1::Listener::Protocol protocol,
                                     const std::vector<std::string>& addresses);

// Moves onto the edge's socket those of a shared Gateway's listeners that have its port, and
// returns them.
std::vector<ParentListener> JoinEdge(const model::GatewayConfig& edge, GroupResult& result);

struct EdgeResult {
  std::optional<Parent> parent;
  // The listener, its Secrets, the route of its probes, and the proxies' settings.
  Output output;
};

// `joined`: all that JoinEdge has returned.
EdgeResult TranslateEdge(const model::StaticConfig& config, std::vector<ParentListener> joined);

}  // namespace cuttle::translate
