#pragma once

#include <optional>
#include <string>

#include "proxy/http/stream.h"
#include "proxy/io/address.h"
#include "proxy/io/list.h"
#include "proxy/io/socket.h"
#include "proxy/upstream/private_pools.h"

namespace cuttle::routing {
struct Port;
}

namespace cuttle::tls {
class ConnectionInfo;
}

namespace cuttle::exchange {

// The listening socket that accepted a connection.
class ListenSocket {
 public:
  // Its entry in the current table. Null once it has been removed from the table.
  [[nodiscard]] virtual const routing::Port* port() const = 0;
  [[nodiscard]] virtual uint16_t port_number() const = 0;
  // Whether it takes TCP, and this worker has a socket for QUIC on the same address.
  [[nodiscard]] virtual bool offers_http3() const = 0;
  // One of its connections has closed, and has disposed of itself.
  virtual void OnConnectionClosed() = 0;

 protected:
  ~ListenSocket() = default;
};

// What is known of the other end of a client connection. See WorkerContext::refused for its list.
struct Peer : io::Linked<Peer> {
  // The address that the client connected to. It may cost a system call.
  [[nodiscard]] io::Address Destination() const {
    return known_destination ? *known_destination : io::LocalAddress(connection->socket());
  }

  const ListenSocket* listen_socket = nullptr;
  // From the PROXY header if there was one, and otherwise from the socket.
  io::Address address;
  // The same, as text.
  std::string ip;
  // From a QUIC connection's datagrams, or from the PROXY header if it named one.
  std::optional<io::Address> known_destination;
  // Null for QUIC.
  io::Connection* connection = nullptr;
  // The port of the listener.
  uint16_t port = 0;
  // How many are in flight.
  uint16_t requests = 0;
  std::string_view scheme = "http";
  // Null in plain text.
  tls::ConnectionInfo* tls = nullptr;
  std::string server_name;
  // Those of the listener that it last used.
  http::Service::Timeouts timeouts;
  upstream::PrivatePools private_pools;
};

}  // namespace cuttle::exchange
