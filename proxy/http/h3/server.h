#pragma once

#include <quiche.h>

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "proxy/http/h3/stream.h"
#include "proxy/http/stream.h"
#include "proxy/quic/connection.h"

namespace cuttle::h3 {

// HTTP/3 towards a client, on a connection that is established. The connection's owner passes its
// events on.
class Server {
 public:
  Server(quic::Connection& connection, http::Service& service);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  void OnFlush();
  void OnClosed();

  // As io::Session's.
  void Drain();
  [[nodiscard]] io::Time idle_since() const { return streams_.empty() ? idle_since_ : io::kNever; }
  [[nodiscard]] size_t overhead() const;

 private:
  friend class Stream;

  void Poll();
  void OnEvent(uint64_t id, quiche_h3_event& event);
  void Remove(Stream& stream);
  void GoAway(uint64_t first_refused);
  void UpdateDeadline();

  quic::Connection& connection_;
  http::Service& service_;
  quiche_h3_conn* const http_;
  // In the order in which they may write.
  io::List<Stream> streams_;
  absl::flat_hash_map<uint64_t, Stream*> by_id_;
  uint64_t next_id_ = 0;

  // A request has come, or some of a response has left.
  bool progress_ = true;
  io::Time idle_since_;
  io::Timer idle_timer_;

  // What our GOAWAY says, and whether that has yet to be sent.
  std::optional<uint64_t> first_refused_;
  bool owes_goaway_ = false;
  io::Timer drain_timer_;
};

}  // namespace cuttle::h3
