#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "proxy/http/h3/control.h"
#include "proxy/http/h3/stream.h"
#include "proxy/http/stream.h"
#include "proxy/quic/connection.h"

namespace cuttle::h3 {

// HTTP/3 towards a client, on a connection that is established. The connection's owner passes its
// events on.
//
// quiche does QUIC and QPACK, and the frames between the two are read and written here. Its own
// HTTP/3 layer can report a request that was cut short as complete, and sends a head only if all of
// it fits the congestion window.
class Server {
 public:
  Server(quic::Connection& connection, http::Service& service);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  void OnFlush();
  void OnClosed();

  // As io::Session's.
  void Drain();
  // Drains without a grace period. Clients may safely repeat the requests that are on their way.
  void RefuseNewRequests();
  [[nodiscard]] io::Time idle_since() const { return streams_.empty() ? idle_since_ : io::kNever; }
  [[nodiscard]] size_t overhead() const;

 private:
  friend class Stream;

  void OnReadable(uint64_t id);
  void Remove(Stream& stream);
  void UpdateDeadlines();
  void OnIdle();
  void CountReset();
  // Ends the connection once this flush is over.
  void Fail(std::optional<Error> error);
  void Fail(Error error, Stream& culprit);

  quic::Connection& connection_;
  http::Service& service_;
  Control control_;
  std::optional<Error> failure_;
  // In the order in which they may write.
  io::List<Stream> streams_;
  absl::flat_hash_map<uint64_t, Stream*> by_id_;
  uint64_t next_id_ = 0;

  // A request has come, or some of a response has left.
  bool progress_ = true;
  io::Time idle_since_;
  io::Timer idle_timer_;
  io::Timer head_timer_;
  // Each reset puts this off. It may be only so far ahead.
  io::Time resets_forgiven_;

  // What our last GOAWAY says, once that is final.
  std::optional<uint64_t> first_refused_;
  // When the client should have read its last response.
  io::Time read_by_;
  io::Timer drain_timer_;
};

}  // namespace cuttle::h3
