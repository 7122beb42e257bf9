#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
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

  // The listeners that want a socket, whether or not they are served there.
  [[nodiscard]] const std::set<std::string>& ListenersOf(const SocketKey& key) const {
    return sockets_.at(key).listeners;
  }

  // As of the last Build: the listeners left out of a socket, and why.
  [[nodiscard]] std::map<std::string, std::string> Conflicts() const;

 private:
  struct Socket {
    std::set<std::string> listeners;
    std::map<std::string, std::string> conflicts;
    // Its listeners are not the same ones as at the last Build.
    bool regroup = false;
    Port port;
  };

  void Regroup(Socket& socket);

  absl::flat_hash_map<std::string, std::shared_ptr<const Route>> routes_;
  // One without a config only holds routes that name it.
  absl::flat_hash_map<std::string, Listener> listeners_;
  absl::flat_hash_set<std::string> changed_;
  std::map<SocketKey, Socket> sockets_;
};

}  // namespace cuttle::routing
