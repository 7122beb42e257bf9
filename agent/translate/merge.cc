#include "agent/translate/merge.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/translate/edge.h"

namespace cuttle::translate {
namespace {

using Protocol = v1::Listener::Protocol;

// One listener of one group.
struct Entry {
  [[nodiscard]] const model::Listener& spec() const { return group->specs()[index]; }
  [[nodiscard]] const PlannedListener& plan() const { return group->listeners[index]; }
  [[nodiscard]] MergedListener& outcome() const { return merged->listeners[index]; }

  // Listeners of one family can share a socket.
  [[nodiscard]] Protocol family() const {
    const Protocol protocol = plan().protocol;
    return protocol == v1::Listener::PROTOCOL_HTTPS ? v1::Listener::PROTOCOL_TLS : protocol;
  }

  [[nodiscard]] std::pair<int, bool> port() const {
    return {spec().port, family() == v1::Listener::PROTOCOL_UDP};
  }

  [[nodiscard]] std::string NameFor(const Entry& reader) const {
    return absl::StrCat("listener ", spec().name,
                        reader.group == group ? "" : " of " + group->object->key.ToString());
  }

  const ListenerGroup* group;
  Merged* merged;
  size_t index;
};

struct Socket {
  // Sets the protocol family and the addresses.
  Entry first;
  std::map<std::string_view, Entry> by_hostname;
};

Problem Conflict(const Entry& loser, const Entry& other, std::string_view reason,
                 std::string_view cause) {
  return {std::string(reason),
          absl::Substitute("spec.listeners[$0]: $1 has port $2 $3, so this one is not served. "
                           "Change the port or the hostname.",
                           loser.index, other.NameFor(loser), loser.spec().port, cause)};
}

// For two listeners on one socket.
std::optional<Problem> FindConflict(const Entry& loser, const Entry& other) {
  const bool same_hostname = loser.spec().hostname == other.spec().hostname;
  if (loser.family() == other.family() && !same_hostname) return std::nullopt;
  const Protocol protocol = loser.plan().protocol;
  if (protocol == other.plan().protocol && protocol != v1::Listener::PROTOCOL_TCP &&
      protocol != v1::Listener::PROTOCOL_UDP) {
    return Conflict(loser, other, "HostnameConflict", "with the same hostname");
  }
  return Conflict(loser, other, "ProtocolConflict", absl::StrCat("for ", other.spec().protocol));
}

bool Overlap(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  const auto is_any = [](const std::string& ip) { return ip == "0.0.0.0" || ip == "::"; };
  return a.empty() || b.empty() || std::ranges::any_of(a, is_any) ||
         std::ranges::any_of(b, is_any) || std::ranges::find_first_of(a, b) != a.end();
}

void MarkConflictsAmong(const std::vector<Entry>& entries) {
  std::vector<Entry> contenders;
  for (const Entry& entry : entries) {
    if (!entry.outcome().conflict) contenders.push_back(entry);
  }
  for (const Entry& entry : contenders) {
    for (const Entry& other : contenders) {
      if (entry.index != other.index && entry.port() == other.port() && !entry.outcome().conflict) {
        entry.outcome().conflict = FindConflict(entry, other);
      }
    }
  }
}

void MarkOverlap(const Entry& a, const Entry& b, std::string_view reason, std::string_view what) {
  for (const auto& [entry, other] : {std::pair(a, b), std::pair(b, a)}) {
    std::optional<Problem>& overlap = entry.outcome().overlap;
    if (overlap && overlap->reason == reason) continue;
    overlap = {std::string(reason),
               absl::Substitute("spec.listeners[$0]: its $1 overlap with those of $2, so a client "
                                "that reuses a connection for both gets 421 and must reconnect.",
                                entry.index, what, other.NameFor(entry))};
  }
}

// Marks each pair of listeners of which one has a name that the other's names cover.
void MarkOverlaps(const std::multimap<std::string_view, Entry>& names, bool certificates) {
  const auto mark = [&](const Entry& entry, std::string_view name) {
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

// The ports and hostnames that have been given out on one set of proxies.
class Sockets {
 public:
  // `edge` is null for dedicated proxies.
  explicit Sockets(const model::GatewayConfig* edge) : edge_(edge) {}

  [[nodiscard]] std::optional<Problem> FindClash(const Entry& entry) const {
    const std::vector<std::string>& addresses = entry.merged->settings.bind_addresses;
    if (edge_ != nullptr) {
      if (auto clash = FindEdgeClash(*edge_, *entry.group, entry.index, addresses)) return clash;
    }
    const auto sockets = by_port_.find(entry.port());
    if (sockets == by_port_.end()) return std::nullopt;
    for (const Socket& socket : sockets->second) {
      const std::vector<std::string>& taken = socket.first.merged->settings.bind_addresses;
      if (taken == addresses) {
        const auto same = socket.by_hostname.find(entry.spec().hostname);
        return FindConflict(entry, same == socket.by_hostname.end() ? socket.first : same->second);
      }
      if (Overlap(taken, addresses)) {
        return Conflict(entry, socket.first, "ListenerConflict", "on some of the same addresses");
      }
    }
    return std::nullopt;
  }

  void Add(const Entry& entry) {
    std::vector<Socket>& sockets = by_port_[entry.port()];
    auto socket = std::ranges::find_if(sockets, [&](const Socket& candidate) {
      return candidate.first.merged->settings.bind_addresses ==
             entry.merged->settings.bind_addresses;
    });
    if (socket == sockets.end()) socket = sockets.insert(socket, Socket{.first = entry});
    socket->by_hostname.emplace(entry.spec().hostname, entry);
  }

  void MarkTlsOverlaps() const {
    for (const auto& [port, sockets] : by_port_) {
      for (const Socket& socket : sockets) {
        if (socket.first.family() != v1::Listener::PROTOCOL_TLS) continue;
        std::multimap<std::string_view, Entry> hostnames;
        std::multimap<std::string_view, Entry> certificate_names;
        for (const auto& [hostname, entry] : socket.by_hostname) {
          hostnames.emplace(hostname, entry);
          for (const std::string& name : entry.plan().certificate_names) {
            certificate_names.emplace(name, entry);
          }
        }
        // Where both hold, the specification prefers the second reason.
        MarkOverlaps(hostnames, /*certificates=*/false);
        MarkOverlaps(certificate_names, /*certificates=*/true);
      }
    }
  }

 private:
  const model::GatewayConfig* edge_;
  std::map<std::pair<int, bool>, std::vector<Socket>> by_port_;
};

std::vector<Entry> EntriesOf(const ListenerGroup& group, Merged& merged) {
  merged.listeners.resize(group.listeners.size());
  std::vector<Entry> entries;
  for (size_t i = 0; i < group.listeners.size(); ++i) {
    if (group.listeners[i].protocol != v1::Listener::PROTOCOL_UNSPECIFIED) {
      entries.push_back({&group, &merged, i});
    }
  }
  return entries;
}

void Include(const std::vector<Entry>& entries, Merged& merged, Sockets& sockets) {
  merged.included = true;
  for (const Entry& entry : entries) {
    if (!entry.outcome().conflict) sockets.Add(entry);
  }
}

void MergeGateway(const ListenerGroup& group, Merged& merged, Sockets& sockets) {
  merged.settings = group.settings;
  const std::vector<Entry> entries = EntriesOf(group, merged);
  MarkConflictsAmong(entries);
  if (!group.refused.empty() || !group.unusable_addresses.empty()) return;
  for (const Entry& entry : entries) {
    std::optional<Problem>& conflict = entry.outcome().conflict;
    if (conflict) continue;
    conflict = sockets.FindClash(entry);
    if (conflict && !merged.excluded) {
      merged.excluded = {
          "ListenersNotValid",
          absl::StrCat("Listener ", entry.spec().name,
                       " clashes with an earlier listener on the same proxies, so this Gateway is "
                       "not served and has no address. Change that listener's port or hostname, "
                       "give the two Gateways different spec.addresses, or give this one proxies "
                       "of its own with isolation: dedicated in GatewayParameters.")};
    }
  }
  if (!merged.excluded) Include(entries, merged, sockets);
}

void MergeListenerSet(const ListenerGroup& group, Merged& gateway, Merged& merged,
                      Sockets& sockets) {
  merged.settings = gateway.settings;
  const std::vector<Entry> entries = EntriesOf(group, merged);
  if (!group.refused.empty()) return;
  if (!gateway.included) {
    merged.excluded = {"ParentNotAccepted",
                       absl::StrCat("spec.parentRef: ", group.gateway.ToString(),
                                    " is not served, so neither are these listeners. Its status "
                                    "says why.")};
    return;
  }
  for (const Entry& entry : entries) entry.outcome().conflict = sockets.FindClash(entry);
  MarkConflictsAmong(entries);
  Include(entries, merged, sockets);
  if (std::ranges::any_of(
          entries, [](const Entry& e) { return !e.outcome().conflict && e.plan().usable(); })) {
    ++gateway.attached_listener_sets;
  }
}

// What is wholly in the administrator's files comes before anything of a cluster. Then Gateways
// come before ListenerSets, so that a tenant's ListenerSet cannot put a Gateway out of service.
void SortByPrecedence(std::vector<const ListenerGroup*>& groups) {
  std::set<model::ObjectKey> in_files;
  for (const ListenerGroup* group : groups) {
    if (group->object->origin == model::Origin::kFile) in_files.insert(group->object->key);
  }
  const auto rank = [&](const ListenerGroup* group) {
    const bool file = group->object->origin == model::Origin::kFile;
    return std::tuple(!(file && in_files.contains(group->gateway)), !group->is_gateway(), !file);
  };
  std::ranges::sort(groups, [&](const ListenerGroup* a, const ListenerGroup* b) {
    return rank(a) != rank(b) ? rank(a) < rank(b) : model::Precedes(*a->object, *b->object);
  });
}

}  // namespace

std::map<model::ObjectKey, Merged> Merge(std::vector<const ListenerGroup*> groups,
                                         const model::GatewayConfig& edge) {
  SortByPrecedence(groups);
  std::map<model::ObjectKey, Merged> result;
  std::map<std::string, Sockets> by_proxies;
  const auto sockets_of = [&](const GatewaySettings& settings) -> Sockets& {
    const std::string& name = settings.exposure.dedicated_to;
    return by_proxies.try_emplace(name, name.empty() ? &edge : nullptr).first->second;
  };
  for (const ListenerGroup* group : groups) {
    if (group->is_gateway()) {
      MergeGateway(*group, result[group->object->key], sockets_of(group->settings));
    } else if (const auto gateway = result.find(group->gateway); gateway != result.end()) {
      MergeListenerSet(*group, gateway->second, result[group->object->key],
                       sockets_of(gateway->second.settings));
    }
  }
  for (const auto& [name, sockets] : by_proxies) sockets.MarkTlsOverlaps();
  return result;
}

}  // namespace cuttle::translate
