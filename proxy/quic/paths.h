#pragma once

#include <quiche.h>

#include <cstddef>
#include <optional>

#include "proxy/io/datagram.h"
#include "proxy/io/event_loop.h"

namespace cuttle::quic {

// quiche never forgets a path, and keeps as many as the IDs that we offer to hold.
inline constexpr size_t kMaxPaths = 32;

io::ReturnPath PathOf(const sockaddr_storage& local, const sockaddr_storage& peer, socklen_t size);

// Follows a client from address to address, and mends what quiche gets wrong when packets are lost
// just then. Until the client moves, it costs one call a flush.
class Paths {
 public:
  // Returns the new path, if the client has moved and has answered its challenge.
  std::optional<io::ReturnPath> Follow(quiche_conn* connection, io::Time now);
  // Call it after a timeout, once all that quiche has to send is sent.
  void RecoverAbandoned(quiche_conn* connection, const io::Fd& socket) const;

  [[nodiscard]] size_t count() const { return count_; }
  // A failed path that the client still uses leaves quiche without any until it has sent a new
  // challenge. Another datagram before that would close the connection.
  [[nodiscard]] bool any_failed() const { return any_failed_; }

 private:
  void RepeatChallenge(quiche_conn* connection, io::Time now);

  size_t count_ = 1;
  bool any_failed_ = false;
  bool validating_ = false;
  io::Time challenged_;
};

}  // namespace cuttle::quic
