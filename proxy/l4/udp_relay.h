#pragma once

#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "proxy/io/datagram.h"
#include "proxy/io/event_loop.h"
#include "proxy/io/list.h"
#include "proxy/overload/manager.h"
#include "proxy/routing/table.h"
#include "proxy/upstream/pool.h"

namespace cuttle::l4 {

// Relays the datagrams of one worker's UDP socket. Each client address gets a session: an endpoint,
// and a socket of its own towards it, by which answers find their way back. The kernel keeps a
// client on one worker. Sessions expire when quiet, and past the limit the quietest goes.
class UdpRelay {
 public:
  UdpRelay(upstream::Context& context, overload::Manager& overload, io::Fd socket);
  ~UdpRelay();

  // Call it at each swap. Sessions last for as long as their endpoint is still one of the route's.
  void SetPort(const routing::Port& port) {
    port_ = &port;
    ++version_;
  }

  // Leaves new datagrams to another process. Answers to earlier ones are still relayed.
  void StopReading() { readable_.Stop(); }

  // Only the destructor may follow.
  io::Fd TakeSocket() {
    StopReading();
    return std::move(socket_);
  }

 private:
  class Session;

  // The client's address, and the one that it sent to.
  using Key = std::pair<io::Address, io::Address>;

  static Key KeyOf(const io::ReturnPath& path);

  void OnReadable();
  Session* SessionFor(const io::Datagram& datagram, const routing::Rule& rule);
  void Close(Session& session);

  upstream::Context& context_;
  overload::Manager& overload_;
  io::Fd socket_;
  io::Watch readable_;
  const routing::Port* port_ = nullptr;
  uint64_t version_ = 0;
  // The quietest first.
  io::List<Session> by_activity_;
  absl::flat_hash_map<Key, std::unique_ptr<Session>> sessions_;
};

}  // namespace cuttle::l4
