#include "proxy/routing/table_builder.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

namespace cuttle::routing {
namespace {

Port::Kind KindOf(Protocol protocol) {
  switch (protocol) {
    case Protocol::kHttp:
      return Port::Kind::kHttp;
    case Protocol::kTcp:
      return Port::Kind::kTcp;
    case Protocol::kUdp:
      return Port::Kind::kUdp;
    default:
      return Port::Kind::kTls;
  }
}

}  // namespace

void TableBuilder::SetRoute(const std::string& name, std::shared_ptr<const Route> route) {
  const auto index = [&](const Route& of, bool insert) {
    for (const Route::Attachment& attachment : of.attachments) {
      const auto edit = [&](MatchIndex& matches, const Match& match) {
        if (!insert) return matches.Erase(attachment.hostname, match);
        matches.Insert(attachment.hostname, {route, &match});
      };
      Listener& listener = listeners_[attachment.listener];
      changed_.insert(attachment.listener);
      if (of.pre_routing) {
        // Its successor under another name may have come first.
        if (insert || listener.pre_routing.get() == &of) {
          listener.pre_routing = insert ? route : nullptr;
        }
        continue;
      }
      for (const Rule& rule : of.rules) {
        for (const Match& match : rule.matches) edit(listener.routes, match);
        if (rule.guards == nullptr) continue;
        for (const Match& match : rule.guards->folded_matches) edit(listener.guarded, match);
      }
    }
  };
  if (const auto old = routes_.extract(name)) index(*old.mapped(), /*insert=*/false);
  if (route == nullptr) return;
  index(*route, /*insert=*/true);
  routes_[name] = std::move(route);
}

void TableBuilder::SetListener(const std::string& name,
                               std::shared_ptr<const ListenerConfig> config) {
  const std::shared_ptr<const ListenerConfig> old = std::move(listeners_[name].config);
  const ListenerConfig* const next = (listeners_[name].config = std::move(config)).get();
  changed_.insert(name);
  if (old && next && old->sockets == next->sockets && old->hostname == next->hostname &&
      old->protocol == next->protocol && old->http3 == next->http3) {
    return;
  }
  for (const SocketKey& key : old ? old->sockets : std::vector<SocketKey>()) {
    sockets_[key].listeners.erase(name);
    sockets_[key].regroup = true;
  }
  for (const SocketKey& key : next ? next->sockets : std::vector<SocketKey>()) {
    sockets_[key].listeners.insert(name);
    sockets_[key].regroup = true;
  }
}

// An agent settles conflicts by Gateway API's rules and never sends one. This is the backstop, and
// goes by name so that every proxy decides alike.
void TableBuilder::Regroup(Socket& socket) {
  Port& port = socket.port = {};
  socket.conflicts.clear();
  socket.http3.clear();
  // One of an unknown protocol comes last, so that it displaces none that works.
  const auto is_known = [this](const std::string& name) {
    return listeners_.at(name).config->protocol != Protocol::kUnknown;
  };
  std::vector<std::string> names(socket.listeners.begin(), socket.listeners.end());
  std::ranges::stable_partition(names, is_known);
  for (const std::string& name : names) {
    const Listener& listener = listeners_.at(name);
    const ListenerConfig& config = *listener.config;
    if (port.listeners.empty()) port.kind = KindOf(config.protocol);
    if (port.kind != KindOf(config.protocol) && is_known(name)) {
      socket.conflicts[name] = "its port is taken by a listener of another protocol";
      continue;
    }
    Listener& place = port.listeners.Edit(config.hostname);
    if (place.config != nullptr) {
      socket.conflicts[name] = "another listener has the same port and hostname";
      continue;
    }
    place = listener;
    if (config.http3) socket.http3.push_back(name);
    if (!port.least_specific ||
        HostnameRank(config.hostname) < HostnameRank(port.least_specific->hostname)) {
      port.least_specific = listener.config;
    }
  }
}

Table TableBuilder::Build() {
  std::erase_if(sockets_, [](const auto& entry) { return entry.second.listeners.empty(); });
  for (auto& [key, socket] : sockets_) {
    if (std::exchange(socket.regroup, false)) Regroup(socket);
  }
  for (const std::string& name : std::exchange(changed_, {})) {
    const Listener& listener = listeners_.at(name);
    if (listener.config == nullptr) {
      if (listener.routes.empty() && !listener.pre_routing) listeners_.erase(name);
      continue;
    }
    for (const SocketKey& key : listener.config->sockets) {
      Socket& socket = sockets_.at(key);
      if (socket.conflicts.contains(name)) continue;
      socket.port.listeners.Edit(listener.config->hostname) = listener;
      if (socket.port.least_specific->hostname == listener.config->hostname) {
        socket.port.least_specific = listener.config;
      }
    }
  }
  Table table;
  for (const auto& [key, socket] : sockets_) {
    table.emplace(key, socket.port);
    if (socket.http3.empty() || HasUdpListener(key.address)) continue;
    (table[{key.address, io::Transport::kUdp}] = socket.port).kind = Port::Kind::kQuic;
  }
  return table;
}

bool TableBuilder::HasUdpListener(const io::Address& address) const {
  return std::ranges::any_of(std::views::keys(sockets_), [&address](const SocketKey& key) {
    return key.transport == io::Transport::kUdp && key.address.port() == address.port() &&
           (key.address == address || key.address.is_unspecified() || address.is_unspecified());
  });
}

std::map<std::string, std::string> TableBuilder::WithoutHttp3(
    const std::map<SocketKey, absl::Status>& failures) const {
  std::map<std::string, std::string> listeners;
  for (const auto& [key, socket] : sockets_) {
    // A listener that lacks its TCP socket has a failure already.
    if (socket.http3.empty() || failures.contains(key)) continue;
    const auto failure = failures.find({key.address, io::Transport::kUdp});
    const bool taken = HasUdpListener(key.address);
    if (!taken && failure == failures.end()) continue;
    for (const std::string& name : socket.http3) {
      listeners[name] = taken ? "a UDP listener has its port" : failure->second.message();
    }
  }
  return listeners;
}

std::map<std::string, std::string> TableBuilder::Conflicts() const {
  std::map<std::string, std::string> conflicts;
  for (const auto& [key, socket] : sockets_) {
    conflicts.insert(socket.conflicts.begin(), socket.conflicts.end());
  }
  return conflicts;
}

}  // namespace cuttle::routing
