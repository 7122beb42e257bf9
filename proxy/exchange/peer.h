#pragma once

#include <string>

#include "proxy/http/stream.h"
#include "proxy/io/address.h"

namespace cuttle::routing {
struct Port;
}

namespace cuttle::tls {
class Session;
}

namespace cuttle::exchange {

// The socket that a connection came in by.
class Entrance {
 public:
  // Its part of the current table. Null once it has left that.
  [[nodiscard]] virtual const routing::Port* port() const = 0;

 protected:
  ~Entrance() = default;
};

// What is known of the other end of a client connection.
struct Peer {
  const Entrance* entrance = nullptr;
  // From the PROXY header if there was one, and otherwise from the socket.
  io::Address address;
  // The same, as text.
  std::string ip;
  // The port of the listener.
  uint16_t port = 0;
  std::string_view scheme = "http";
  // Null in plain text.
  tls::Session* tls = nullptr;
  std::string server_name;
  // Those of the listener that it last used.
  http::Service::Timeouts timeouts;
};

}  // namespace cuttle::exchange
