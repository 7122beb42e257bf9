#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/translate/core/listeners/merge.h"

// Which listeners can share a port. merge.cc decides the order in which they are added.
namespace cuttle::translate {

// One listener of one group. It points into the arguments and the result of Merge.
struct Contender {
  [[nodiscard]] const PlannedListener& plan() const { return group->listeners[index]; }
  [[nodiscard]] MergedListener& outcome() const { return merged->listeners[index]; }
  [[nodiscard]] const std::vector<std::string>& addresses() const {
    return gateway->settings.bind_addresses;
  }

  // Listeners of one family can share a socket.
  [[nodiscard]] v1::Listener::Protocol family() const {
    return protocol == v1::Listener::PROTOCOL_HTTPS ? v1::Listener::PROTOCOL_TLS : protocol;
  }

  [[nodiscard]] std::pair<int, bool> port() const {
    return {plan().port, protocol == v1::Listener::PROTOCOL_UDP};
  }

  [[nodiscard]] bool is_served() const { return merged->included && plan().usable(); }
  [[nodiscard]] bool is_fallback() const { return group->implicit && group->implicit->fallback; }

  const ListenerGroup* group;
  // The group itself, or its parent.
  const ListenerGroup* gateway;
  MergedGroup* merged;
  size_t index;
  v1::Listener::Protocol protocol;
};

// Of two sockets on one port. An empty list stands for every address.
bool AddressesOverlap(const std::vector<std::string>& a, const std::vector<std::string>& b);

// Why `loser` cannot share a socket with `other`, whoever owns them.
std::optional<Problem> FindConflict(const Contender& loser, const Contender& other);

// The ports and hostnames that have been given out on one set of proxies. A call costs a few
// lookups for each label of the hostname.
class Sockets {
 public:
  // `edge` is null for dedicated proxies.
  explicit Sockets(const model::GatewayConfig* edge) : edge_(edge) {}

  [[nodiscard]] std::optional<Problem> FindClash(const Contender& contender) const;
  void Add(const Contender& contender);

  // The protocol family of the socket that has its port and addresses. Unspecified unless there is
  // one that tells hosts apart.
  [[nodiscard]] v1::Listener::Protocol FamilyAt(const Contender& contender) const;

  // Sets `blocks` and `overlap` in the outcomes, once all listeners have been added.
  void Finish() const;

 private:
  struct Socket {
    // Sets the protocol family and the addresses.
    Contender first;
    std::map<std::string, Contender> by_hostname;
    // The listeners that each wildcard covers, by owner and Gateway. One stands for all that have
    // both in common.
    std::map<std::string, std::map<std::string_view, std::map<model::ObjectKey, Contender>>>
        covered_by;
  };

  [[nodiscard]] const Socket* Find(const Contender& contender) const;
  [[nodiscard]] bool IsOnEdge(const Contender& contender) const;
  static const Contender* FindOtherOwner(const Socket& socket, const Contender& contender);
  static std::optional<model::ObjectKey> FindGatewayOver(const Socket& socket,
                                                         const Contender& contender);
  static void MarkTlsOverlaps(const Socket& socket);

  const model::GatewayConfig* edge_;
  std::map<std::pair<int, bool>, std::vector<Socket>> by_port_;
};

}  // namespace cuttle::translate
