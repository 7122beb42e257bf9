#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "proxy/routing/route.h"
#include "proxy/routing/table.h"

namespace cuttle::routing {

// Keeps the next table up to date as routes and listeners change, in any order. A route's change
// costs its own matches. A listener that comes or goes costs the listeners of its port.
//
// The thread that uses it must also be the one that destroys its tables.
class TableBuilder {
 public:
  // Null removes.
  void SetRoute(const std::string& name, std::shared_ptr<const Route> route);
  void SetListener(const std::string& name, std::shared_ptr<const ListenerConfig> config);

  Table Build();

  // The listeners that want a socket, whether or not they are served there. None for QUIC's.
  [[nodiscard]] std::set<std::string> ListenersOf(const SocketKey& key) const {
    const auto found = sockets_.find(key);
    return found == sockets_.end() ? std::set<std::string>() : found->second.listeners;
  }

  // As of the last Build: the listeners left out of a socket, and why.
  [[nodiscard]] std::map<std::string, std::string> Conflicts() const;
  // Likewise those that want HTTP/3 and cannot have it, given the sockets that failed to open.
  [[nodiscard]] std::map<std::string, std::string> WithoutHttp3(
      const std::map<SocketKey, absl::Status>& failures) const;

 private:
  struct Socket {
    std::set<std::string> listeners;
    std::map<std::string, std::string> conflicts;
    // Those that are served here, and want HTTP/3.
    std::vector<std::string> http3;
    // Its listeners are not the same ones as at the last Build.
    bool regroup = false;
    Port port;
  };

  void Regroup(Socket& socket);
  [[nodiscard]] bool HasUdpListener(const io::Address& address) const;

  absl::flat_hash_map<std::string, std::shared_ptr<const Route>> routes_;
  // One without a config only holds routes that name it.
  absl::flat_hash_map<std::string, Listener> listeners_;
  absl::flat_hash_set<std::string> changed_;
  std::map<SocketKey, Socket> sockets_;
};

}  // namespace cuttle::routing
