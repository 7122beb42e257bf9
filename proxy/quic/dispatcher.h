#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proxy/io/datagram.h"
#include "proxy/io/event_loop.h"
#include "proxy/quic/socket.h"
#include "proxy/quic/tokens.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::quic {

class Connection;

// A client's first packet. Its views last for one call.
struct Initial {
  Socket& socket;
  const io::Datagram& datagram;
  // Of the connection that is to be made.
  Destination destination;
  // The ID that the packet was sent to.
  std::span<const uint8_t> id;
  // If the client has answered a Retry, and so can be reached at its address: the ID before that.
  std::span<const uint8_t> original_id;
};

// What the dispatchers of all workers share.
class Workers {
 public:
  explicit Workers(int count) : seats_(count) {}

  [[nodiscard]] int64_t connections() const { return connections_; }

 private:
  friend class Dispatcher;

  struct alignas(64) Seat {
    Dispatcher* dispatcher = nullptr;
    // Datagrams on their way to it.
    std::atomic<int> forwarded = 0;
  };

  std::vector<Seat> seats_;
  std::atomic<int64_t> connections_ = 0;
};

// Finds the connection of each datagram that one worker reads, and answers those that have none.
//
// The kernel chooses a worker by the client's address. A connection ID names the worker that made
// it, so when the address changes, the one that reads the datagram passes it on. That takes no
// privileges, and only such connections pay for it.
class Dispatcher {
 public:
  Dispatcher(io::EventLoop& loop, telemetry::Stats& stats, Workers& workers, int index);

  [[nodiscard]] io::EventLoop& loop() const { return loop_; }
  [[nodiscard]] const Workers& workers() const { return workers_; }

  // `listener` is the address that it was read for, and `socket` is null if this worker has none
  // there. The data is decrypted in place.
  void Dispatch(const io::Datagram& datagram, const io::Address& listener, Socket* socket);

  // For Socket.
  void AddListener(Socket& socket) { listeners_.PushBack(socket); }
  void MoveConnectionsOff(const Socket& socket);

  // For Connection. Its handshake has ended once it is established, or is removed.
  void Add(Connection& connection);
  void OnHandshakeEnded(Connection& connection);
  void Remove(Connection& connection);

 private:
  struct Header;

  Connection* Find(const Header& header, const std::optional<Destination>& destination) const;
  void Forward(const io::Datagram& datagram, const io::Address& listener, int worker);
  // These return false if they have dropped the datagram.
  bool Accept(const Header& header, const io::Datagram& datagram, Socket& socket);
  bool SendReset(const Header& header, const io::Datagram& datagram, const Socket& socket);
  [[nodiscard]] bool IsClosing(uint64_t number) const;
  // Whether a client must first prove its address.
  bool NeedsRetry();
  Destination NewDestination() { return {index_, next_number_++}; }

  io::EventLoop& loop_;
  telemetry::Stats& stats_;
  Workers& workers_;
  const uint16_t index_;
  uint64_t next_number_ = 0;
  io::List<Socket> listeners_;
  absl::flat_hash_map<uint64_t, Connection*> by_number_;
  // By the ID that the client chose, which it uses until it has heard from us.
  absl::flat_hash_map<std::string, Connection*> by_first_id_;

  // The connections that ended last. A stateless reset for a packet that crossed our close could
  // hide that close's error code from the client.
  struct Closing {
    uint64_t number = 0;
    io::Time until;
  };
  std::array<Closing, 64> closing_;
  size_t closed_count_ = 0;

  // The oldest first.
  io::List<Connection> handshakes_;
  int handshake_count_ = 0;
  // How many handshakes were begun without a Retry in the second that ends then.
  int unproven_ = 0;
  io::Time second_ends_;
};

}  // namespace cuttle::quic
