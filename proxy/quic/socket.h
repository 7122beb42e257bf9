#pragma once

#include "proxy/io/datagram.h"
#include "proxy/io/event_loop.h"

namespace cuttle::quic {

class Dispatcher;
struct Initial;

// Reads a UDP socket, and gives its datagrams to the worker's dispatcher.
class Socket : public io::Linked<Socket> {
 public:
  class Handler {
   public:
    // A client wants a connection. The handler makes one of `initial`, or lets it go unanswered.
    virtual void OnInitial(const Initial& initial) = 0;

   protected:
    ~Handler() = default;
  };

  // `address` is that of the listener. With a null `handler` it takes no new connections.
  Socket(Dispatcher& dispatcher, const io::Address& address, io::Fd socket, Handler* handler);

  void StopAccepting() { handler_ = nullptr; }

  // Stops for good. Each of its connections goes on with a socket of its own, so that this one can
  // be closed or be read by another process.
  io::Fd Release();

  [[nodiscard]] const io::Address& address() const { return address_; }
  [[nodiscard]] const io::Fd& fd() const { return socket_; }
  [[nodiscard]] Handler* handler() const { return handler_; }

 private:
  void OnReadable();

  Dispatcher& dispatcher_;
  const io::Address address_;
  io::Fd socket_;
  Handler* handler_;
  io::Watch readable_;
};

}  // namespace cuttle::quic
