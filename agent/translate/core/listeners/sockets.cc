#include "agent/translate/core/listeners/sockets.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/translate/core/listeners/edge.h"
#include "agent/translate/core/references.h"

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
  return group.trusted ? std::string_view() : group.ns();
}

// A ListenerSet gets that check from its Gateway. An implicit listener would go without.
bool ChecksClients(const Contender& contender) {
  return !contender.group->implicit &&
         contender.plan().client_auth != v1::ListenerTls::CLIENT_AUTH_UNSPECIFIED;
}

// A Gateway lets an implicit listener take some of its hosts as it would a ListenerSet. Between two
// implicit listeners, the administrator's list decides.
bool LetsIn(const Contender& wider, const ImplicitListeners& narrower) {
  if (wider.group->implicit) {
    const auto listed = [&](std::string_view ns) {
      return std::ranges::count(narrower.shared_with, ns) > 0;
    };
    return !narrower.shared_with.empty() &&
           (wider.group->trusted || listed("*") || listed(wider.group->ns()));
  }
  return OwnerOf(*wider.group) == OwnerOf(*wider.gateway) && !ChecksClients(wider) &&
         Allows(wider.gateway->allowed_listeners, wider.gateway->ns(), narrower.owner,
                narrower.owner_labels ? &*narrower.owner_labels : nullptr);
}

// Whether `wider`, whose hostname covers the other's, would get any of its hosts.
bool Reaches(const Contender& wider, const Contender& narrower) {
  const auto labels = [](const Contender& c) { return std::ranges::count(c.plan().hostname, '.'); };
  return !wider.plan().single_label || labels(wider) == labels(narrower);
}

// A Gateway's allowedListeners shares its own hostnames with its ListenerSets. It gives them
// nothing of its namespace's other Gateways, and nothing of each other's.
bool MayOverlap(const Contender& wider, const Contender& narrower) {
  if (OwnerOf(*wider.group) == OwnerOf(*narrower.group)) return true;
  if (narrower.group->implicit) return LetsIn(wider, *narrower.group->implicit);
  const std::string_view delegator = OwnerOf(*wider.gateway);
  return wider.gateway == narrower.gateway &&
         (OwnerOf(*wider.group) == delegator || OwnerOf(*narrower.group) == delegator);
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
    const Contender* other = contender.is_fallback() ? nullptr : FindOtherOwner(*socket, contender);
    if (other == nullptr) return std::nullopt;
    if (contender.group->implicit && ChecksClients(*other)) {
      return Conflict(contender, *other, "HostnameConflict",
                      "for some of the same hosts, and asks for client certificates",
                      "Use a ListenerSet or a route of that Gateway.");
    }
    if (contender.group->implicit) {
      return Conflict(contender, *other, "HostnameConflict",
                      "for some of the same hosts, and belongs to another namespace",
                      other->group->implicit
                          ? "Ask the administrator to list the narrower host, with both "
                            "namespaces, in kubernetes.ingress.shared_hosts."
                          : "Ask its owner to admit this namespace with allowedListeners.");
    }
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
        if (contender.group->implicit)
          contender.outcome().within = FindGatewayOver(socket, contender);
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
    if (!Reaches(wider, contender)) continue;
    // Of the administrator's wider listeners, only the most specific must allow the overlap.
    if (wider.group->trusted && std::exchange(delegated, true)) continue;
    if (!MayOverlap(wider, contender)) return &wider;
  }
  const auto covered = socket.covered_by.find(hostname);
  if (covered == socket.covered_by.end()) return nullptr;
  for (const auto& [owner, by_gateway] : covered->second) {
    if (owner == OwnerOf(*contender.group)) continue;
    for (const auto& [gateway, narrower] : by_gateway) {
      if (Reaches(contender, narrower) && !MayOverlap(contender, narrower)) return &narrower;
    }
  }
  return nullptr;
}

std::optional<model::ObjectKey> Sockets::FindGatewayOver(const Socket& socket,
                                                         const Contender& contender) {
  for (const std::string& wildcard : WiderHostnames(contender.plan().hostname)) {
    const auto found = socket.by_hostname.find(wildcard);
    if (found != socket.by_hostname.end() && !found->second.group->implicit) {
      return found->second.group->gateway;
    }
  }
  return std::nullopt;
}

void Sockets::MarkTlsOverlaps(const Socket& socket) {
  std::multimap<std::string_view, Contender> hostnames;
  std::multimap<std::string_view, Contender> certificate_names;
  for (const auto& [hostname, contender] : socket.by_hostname) {
    if (!contender.merged->included || contender.plan().shares_connections) continue;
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
