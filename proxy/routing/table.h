#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/defaults.h"
#include "proxy/http/stream.h"
#include "proxy/io/address.h"
#include "proxy/io/socket.h"
#include "proxy/routing/match_index.h"
#include "proxy/routing/shared_map.h"
#include "proxy/telemetry/route_meter.h"

namespace cuttle::tls {
class ServerContext;
}
namespace cuttle::v1 {
class ClientSettings;
}

// One version of what workers look requests up in: socket, listener, hostname, path. A published
// table never changes, and shares all that has not changed with the one before.
namespace cuttle::routing {

struct SocketKey {
  io::Address address;
  io::Transport transport = io::Transport::kTcp;

  friend auto operator<=>(const SocketKey&, const SocketKey&) = default;
};

enum class Protocol : uint8_t {
  kHttp,
  kHttps,
  kTlsTerminate,
  kTlsPassthrough,
  kTcp,
  kUdp,
  // From a newer agent. The listener has failed, and keeps its hostname on any kind of TCP port.
  kUnknown,
};

struct ListenerConfig {
  // For a host that fits `hostname`: whether its wildcard may stand for that many labels.
  [[nodiscard]] bool TakesDepthOf(std::string_view host) const {
    return !single_label || host.size() - host.find('.') == hostname.size() - 1;
  }

  std::vector<SocketKey> sockets;
  Protocol protocol = Protocol::kHttp;
  std::string hostname;
  telemetry::Label label;
  // Null if it needs no certificate, or has none that works.
  std::shared_ptr<const tls::ServerContext> tls;
  // It keeps its hostname from other listeners, and serves nobody.
  bool failed = false;
  // Its requests must pass the filters of a pre-routing route.
  bool has_filters = false;
  bool single_label = false;
  // Its connections may carry requests for other listeners, and it takes requests on theirs.
  bool lends_connections = false;
  bool borrows_connections = false;

  // As the snapshot has them, for those that need no compiling. Never null.
  std::shared_ptr<const v1::ClientSettings> clients;
  io::Networks proxy_protocol_from;
  io::Networks forwarded_headers_from;
  http::Service::Timeouts timeouts;
  bool host_must_match_sni = false;
  bool http3 = false;
  uint32_t max_udp_sessions = defaults::kMaxUdpSessions;
};

struct Listener {
  // The rule for a connection or a UDP session, if there is one that has not failed.
  [[nodiscard]] const Rule* FindRule(std::string_view server_name) const;

  // The rule whose filters come before routing. Null if there is none, and if it is not sound.
  [[nodiscard]] const Rule* PreRoutingRule() const;

  std::shared_ptr<const ListenerConfig> config;
  // It may be null.
  std::shared_ptr<const Route> pre_routing;
  MatchIndex routes;
  // The folded matches of the rules that have guards.
  MatchIndex guarded;
};

// The listeners that share a socket.
struct Port {
  // One of kQuic has all the listeners of the kTls port with its address, with HTTP/3 or without.
  enum class Kind : uint8_t { kHttp, kTls, kTcp, kUdp, kQuic };

  // The most specific one, and no other: its routes alone may answer for `host`.
  [[nodiscard]] const Listener* Find(std::string_view host) const {
    return listeners.FindFirst(host, [host](const Listener& listener) {
      return listener.config->TakesDepthOf(host) ? &listener : nullptr;
    });
  }

  Kind kind = Kind::kHttp;
  HostMap<Listener> listeners;
  // Its settings hold until a connection has named its listener.
  std::shared_ptr<const ListenerConfig> least_specific;
};

using Table = std::map<SocketKey, Port>;

}  // namespace cuttle::routing
