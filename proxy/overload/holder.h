#pragma once

#include <cstddef>
#include <string_view>

#include "proxy/io/address.h"
#include "proxy/io/event_loop.h"
#include "proxy/io/list.h"

namespace cuttle::overload {

// On whose behalf a resource is used. A connection as such has only a client.
struct User {
  io::Address client;
  std::string_view route;
  std::string_view tenant;
};

// What one holder has at this moment. The views last as long as the holder.
struct Holding {
  User user;
  size_t bytes = 0;
  // The requests on one client connection each count an equal part of it.
  double client_connections = 0;
  // Whether it has a socket of its own towards a backend, and to which if that is known.
  bool backend_socket = false;
  io::Address endpoint;

  io::Time started;
  // When it last moved a byte.
  io::Time last_active;
  // It cannot go on until the client sends more, or reads more.
  bool awaits_client = false;
  // It is a connection with nothing to do.
  bool idle = false;
};

// A request, a connection or a relay: whatever holds resources and can be made to give them up.
// It keeps no account as it goes, and is only asked when something runs short.
class Holder : public io::Linked<Holder> {
 public:
  [[nodiscard]] virtual Holding holding() const = 0;
  // Ends it, and may end other holders. None is destroyed before the loop's pass is over.
  virtual void Shed() = 0;

 protected:
  ~Holder() = default;
};

}  // namespace cuttle::overload
