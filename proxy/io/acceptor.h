#pragma once

#include "proxy/io/address.h"
#include "proxy/io/event_loop.h"
#include "proxy/io/socket.h"

namespace cuttle::io {

// Accepts connections on one listening socket. When there is no room for another it leaves them in
// the kernel's queue and backs off, instead of spinning on a socket that stays readable.
class Acceptor {
 public:
  class Handler {
   public:
    [[nodiscard]] virtual bool HasRoom() const = 0;
    // Someone is waiting, and HasRoom said no or the process is out of descriptors. Returns whether
    // it closed something.
    virtual bool MakeRoom() = 0;
    virtual void OnAccepted(Fd socket, const Address& peer) = 0;

   protected:
    ~Handler() = default;
  };

  Acceptor(EventLoop& loop, Fd socket, Handler& handler);

  // Takes all that the kernel has queued. Closing the socket would reset them.
  void AcceptQueued();

  // Stops for good.
  Fd TakeSocket() {
    readable_.Stop();
    backoff_.Cancel();
    return std::move(socket_);
  }

 private:
  void Resume();
  void OnReadable();
  // Returns 0, or the errno.
  int AcceptOne();

  EventLoop& loop_;
  Handler& handler_;
  Fd socket_;
  Watch readable_;
  Timer backoff_;
};

}  // namespace cuttle::io
