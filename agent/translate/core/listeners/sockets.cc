#include "agent/translate/core/listeners/sockets.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/translate/core/listeners/edge.h"

namespace cuttle::translate {
namespace {

std::string NameFor(const Contender& reader, const Contender& named) {
  return absl::StrCat(
      "listener ", named.plan().name,
      reader.group == named.group ? "" : " of " + named.group->object->key.ToString());
}

Problem Conflict(const Contender& loser, const Contender& other, std::string_view reason,
                 std::string_view cause,
                 std::string_view fix = "Change the port or the hostname.") {
  return {std::string(reason),
          absl::Substitute("spec.listeners[$0]: $1 has port $2 $3, so this one is not served. $4",
                           loser.index, NameFor(loser, other), loser.plan().port, cause, fix)};
}

// A tenant's namespace, or "" for the administrator.
std::string_view OwnerOf(const ListenerGroup& group) {
  return group.trusted ? std::string_view() : group.object->key.ns;
}

// A Gateway's allowedListeners shares its own hostnames with its ListenerSets. It gives them
// nothing of its namespace's other Gateways, and nothing of each other's.
bool MayOverlap(const Contender& a, const Contender& b) {
  if (OwnerOf(*a.group) == OwnerOf(*b.group)) return true;
  const std::string_view delegator = OwnerOf(*a.gateway);
  return a.gateway == b.gateway &&
         (OwnerOf(*a.group) == delegator || OwnerOf(*b.group) == delegator);
}

void MarkOverlap(const Contender& a, const Contender& b, std::string_view reason,
                 std::string_view what) {
  for (const auto& [entry, other] : {std::pair(a, b), std::pair(b, a)}) {
    std::optional<Problem>& overlap = entry.outcome().overlap;
    if (overlap && overlap->reason == reason) continue;
    overlap = {std::string(reason),
               absl::Substitute("spec.listeners[$0]: its $1 overlap with those of $2, so a client "
                                "that reuses a connection for both gets 421 and must reconnect.",
                                entry.index, what, NameFor(entry, other))};
  }
}

// Marks each pair of listeners of which one has a name that the other's names cover.
void MarkOverlaps(const std::multimap<std::string_view, Contender>& names, bool certificates) {
  const auto mark = [&](const Contender& entry, std::string_view name) {
    // Two are enough to find another listener, however many share a certificate.
    auto other = names.lower_bound(name);
    for (int i = 0; i < 2 && other != names.end() && other->first == name; ++i, ++other) {
      if (other->second.group == entry.group && other->second.index == entry.index) continue;
      MarkOverlap(entry, other->second,
                  certificates ? "OverlappingCertificates" : "OverlappingHostnames",
                  certificates ? "certificates" : "hostnames");
    }
  };
  for (const auto& [name, entry] : names) {
    mark(entry, name);
    for (size_t dot = name.find('.'); dot != name.npos; dot = name.find('.', dot + 1)) {
      mark(entry, absl::StrCat("*", name.substr(dot)));
      // In a certificate a wildcard stands for one label.
      if (certificates) break;
    }
    if (!certificates) mark(entry, "");
  }
}

}  // namespace

bool AddressesOverlap(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  const auto is_any = [](const std::string& ip) { return ip == "0.0.0.0" || ip == "::"; };
  return a.empty() || b.empty() || std::ranges::any_of(a, is_any) ||
         std::ranges::any_of(b, is_any) || std::ranges::find_first_of(a, b) != a.end();
}

std::optional<Problem> FindConflict(const Contender& loser, const Contender& other) {
  const bool same_hostname = loser.plan().hostname == other.plan().hostname;
  if (loser.port() != other.port() || (loser.family() == other.family() && !same_hostname)) {
    return std::nullopt;
  }
  if (loser.protocol == other.protocol && loser.protocol != v1::Listener::PROTOCOL_TCP &&
      loser.protocol != v1::Listener::PROTOCOL_UDP) {
    return Conflict(loser, other, "HostnameConflict", "with the same hostname");
  }
  return Conflict(loser, other, "ProtocolConflict",
                  absl::StrCat("for ", other.plan().protocol_name));
}

std::optional<Problem> Sockets::FindClash(const Contender& contender) const {
  if (edge_ != nullptr) {
    if (auto clash = FindEdgeClash(*edge_, *contender.group, contender.index, contender.protocol,
                                   contender.addresses())) {
      return clash;
    }
  }
  if (const Socket* socket = Find(contender)) {
    const auto same = socket->by_hostname.find(contender.plan().hostname);
    if (same != socket->by_hostname.end()) return FindConflict(contender, same->second);
    if (auto conflict = FindConflict(contender, socket->first)) return conflict;
    const Contender* other = FindOtherOwner(*socket, contender);
    if (other == nullptr) return std::nullopt;
    return Conflict(contender, *other, "HostnameConflict",
                    "for some of the same hosts, and belongs to another namespace",
                    "Change the port or the hostname, or use a ListenerSet that its Gateway admits "
                    "with allowedListeners. The administrator's namespaces may overlap: see "
                    "kubernetes.trusted_namespaces.");
  }
  const auto sockets = by_port_.find(contender.port());
  if (sockets == by_port_.end()) return std::nullopt;
  for (const Socket& socket : sockets->second) {
    if (AddressesOverlap(socket.first.addresses(), contender.addresses())) {
      return Conflict(contender, socket.first, "ListenerConflict", "on some of the same addresses");
    }
  }
  return std::nullopt;
}

void Sockets::Add(const Contender& contender) {
  std::vector<Socket>& sockets = by_port_[contender.port()];
  auto socket = std::ranges::find_if(sockets, [&](const Socket& candidate) {
    return candidate.first.addresses() == contender.addresses();
  });
  if (socket == sockets.end()) socket = sockets.insert(socket, Socket{.first = contender});
  socket->by_hostname.emplace(contender.plan().hostname, contender);
  for (const std::string& wildcard : WiderHostnames(contender.plan().hostname)) {
    socket->covered_by[wildcard][OwnerOf(*contender.group)].emplace(contender.gateway->object->key,
                                                                    contender);
  }
}

v1::Listener::Protocol Sockets::FamilyAt(const Contender& contender) const {
  if (IsOnEdge(contender)) {
    return edge_->tls ? v1::Listener::PROTOCOL_TLS : v1::Listener::PROTOCOL_HTTP;
  }
  const Socket* socket = Find(contender);
  return socket == nullptr || socket->first.family() == v1::Listener::PROTOCOL_TCP
             ? v1::Listener::PROTOCOL_UNSPECIFIED
             : socket->first.family();
}

void Sockets::Finish() const {
  for (const auto& [port, sockets] : by_port_) {
    for (const Socket& socket : sockets) {
      const auto is_served = [&](const std::string& hostname) {
        const auto found = socket.by_hostname.find(hostname);
        return found != socket.by_hostname.end() ? found->second.is_served()
                                                 : hostname.empty() && IsOnEdge(socket.first);
      };
      for (const auto& [hostname, contender] : socket.by_hostname) {
        // Without it, the edge's own listener would serve the edge's routes with no policy.
        const bool covered = hostname.empty()
                                 ? IsOnEdge(contender)
                                 : std::ranges::any_of(WiderHostnames(hostname), is_served);
        if (covered && !contender.is_served()) contender.outcome().blocks = contender.protocol;
      }
      if (socket.first.family() == v1::Listener::PROTOCOL_TLS) MarkTlsOverlaps(socket);
    }
  }
}

const Sockets::Socket* Sockets::Find(const Contender& contender) const {
  const auto sockets = by_port_.find(contender.port());
  if (sockets == by_port_.end()) return nullptr;
  for (const Socket& socket : sockets->second) {
    if (socket.first.addresses() == contender.addresses()) return &socket;
  }
  return nullptr;
}

bool Sockets::IsOnEdge(const Contender& contender) const {
  return edge_ != nullptr && IsEdgeSocket(*edge_, contender.plan().port, contender.addresses());
}

// A listener whose hostname is wider or narrower than the contender's, and whose owner has not
// agreed to that. Null if there is none.
const Contender* Sockets::FindOtherOwner(const Socket& socket, const Contender& contender) {
  const std::string& hostname = contender.plan().hostname;
  bool delegated = false;
  for (const std::string& wildcard : WiderHostnames(hostname)) {
    const auto found = socket.by_hostname.find(wildcard);
    if (found == socket.by_hostname.end()) continue;
    const Contender& wider = found->second;
    // Of the administrator's wider listeners, only the most specific must allow the overlap.
    if (wider.group->trusted && std::exchange(delegated, true)) continue;
    if (!MayOverlap(contender, wider)) return &wider;
  }
  const auto covered = socket.covered_by.find(hostname);
  if (covered == socket.covered_by.end()) return nullptr;
  for (const auto& [owner, by_gateway] : covered->second) {
    if (owner == OwnerOf(*contender.group)) continue;
    for (const auto& [gateway, narrower] : by_gateway) {
      if (!MayOverlap(contender, narrower)) return &narrower;
    }
  }
  return nullptr;
}

void Sockets::MarkTlsOverlaps(const Socket& socket) {
  std::multimap<std::string_view, Contender> hostnames;
  std::multimap<std::string_view, Contender> certificate_names;
  for (const auto& [hostname, contender] : socket.by_hostname) {
    if (!contender.merged->included) continue;
    hostnames.emplace(hostname, contender);
    for (const std::string& name : contender.plan().certificate_names) {
      certificate_names.emplace(name, contender);
    }
  }
  // Where both hold, the specification prefers the second reason.
  MarkOverlaps(hostnames, /*certificates=*/false);
  MarkOverlaps(certificate_names, /*certificates=*/true);
}

}  // namespace cuttle::translate
