#pragma once

#include <memory>
#include <string_view>

#include "common/defaults.h"
#include "proxy/http/cause.h"
#include "proxy/http/message.h"
#include "proxy/io/connection.h"

// How the codecs meet the rest of the proxy. All of it is on one thread, and every view is valid
// only during the call that it is passed to.
//
//   client - codec --Serve--> Exchange --Open--> codec - backend
//                  <-Stream-           -Stream->
//                  -Receiver->       <-Receiver-
namespace cuttle::http {

// Is told what the peer sends on a stream after the head.
class Receiver {
 public:
  virtual void OnBody(std::string_view data, bool end) = 0;
  // Up to `most` bytes of the body wait in `from`'s socket. A receiver that need not see them may
  // pass the offer to a stream's SpliceBody. Returns how many were taken; the others come by
  // OnBody.
  virtual size_t OnBulk(io::Connection& /*from*/, uint64_t /*most*/) { return 0; }
  // Ends the message.
  virtual void OnTrailers(const Headers& trailers) = 0;
  // The stream is no longer congested.
  virtual void OnDrained() = 0;
  // The stream is gone, and must not be closed.
  virtual void OnReset(Cause cause) = 0;

 protected:
  ~Receiver() = default;
};

class ResponseReceiver : public Receiver {
 public:
  // Interim heads come here too. The receiver may edit `head`.
  virtual void OnHead(ResponseHead& head, bool end) = 0;
  // The connection may be dead, or its backend may only be busy. The receiver may close the stream.
  virtual void OnSilence() {}
  // Ends the request and returns true if its time has run out. A backend that was given the same
  // deadline may reset the stream just before our timer fires, and is not at fault.
  virtual bool TimeOutIfDue() { return false; }

 protected:
  ~ResponseReceiver() = default;
};

// One request and its response on a connection, towards a client or a backend. It is valid until
// Close, or until its receiver gets OnReset. None of these methods calls that receiver.
class Stream {
 public:
  // Takes all of `data`, congested or not.
  virtual void SendBody(std::string_view data, bool end) = 0;
  // As SendBody, of bytes that Receiver::OnBulk offers. Returns how many it took, maybe none.
  virtual size_t SpliceBody(io::Connection& /*from*/, uint64_t /*most*/) { return 0; }
  // Ends the message.
  virtual void SendTrailers(const Headers& trailers) = 0;
  // Whether to stop sending until OnDrained. True while a backend is being connected to.
  [[nodiscard]] virtual bool congested() const = 0;
  // Holds the peer back. What is on its way still arrives: one read's worth, or one window.
  virtual void Pause(bool paused) = 0;
  // The size of the pieces to send it. The stream that they come from takes that as LimitReads.
  [[nodiscard]] virtual size_t window() const { return io::kLargeWindow; }
  virtual void LimitReads(size_t /*size*/) {}
  // The memory that closing it would free. Asked only under overload.
  [[nodiscard]] virtual size_t held() const = 0;
  // Whether the peer may yet refuse it unprocessed, though it has been sent.
  [[nodiscard]] virtual bool refusable() const { return false; }
  // Lets go. A complete response is still delivered; anything short of that is reset.
  virtual void Close() = 0;

 protected:
  ~Stream() = default;
};

// What a client's stream can do besides.
class Responder {
 public:
  virtual void SetReceiver(Receiver& receiver) = 0;
  virtual void SendHead(const ResponseHead& head, bool end) = 0;

 protected:
  ~Responder() = default;
};

// Sends a whole plain-text response. `head` has its status and any other headers.
void SendText(Stream& stream, Responder& responder, ResponseHead& head, std::string_view text);

// What a server codec serves.
class Service : public io::Session::Owner {
 public:
  struct Timeouts {
    io::Duration head = defaults::kHeadTimeout;
    io::Duration idle = std::chrono::seconds(75);
  };

  // Must either close the stream or set its receiver. `end` says that there is no body.
  virtual void Serve(Stream& stream, Responder& responder, std::unique_ptr<Request> request,
                     bool end) = 0;
  // The codec has answered something that it could not make a request of.
  virtual void OnRefused(Cause cause) = 0;
  [[nodiscard]] virtual Timeouts timeouts() const = 0;

 protected:
  ~Service() = default;
};

// A connection to a backend. It disposes of itself when it closes.
class Client : public io::Linked<Client>, public io::Disposable {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;
    // A stream has ended, and available() or idle() may have changed.
    virtual void OnReleased(Client& client) = 0;

    // How many streams to open on a new connection before it has named its limit: what the last one
    // named, and at first the least that RFC 9113 recommends.
    uint32_t expected_streams = 100;
  };

  // An idle connection that is on no thread, and that nobody reads. Destroying it closes it.
  struct Parked {
    virtual ~Parked() = default;
    // Makes an available client of it. Once.
    virtual Client* Resume(io::EventLoop& loop, std::shared_ptr<Owner> owner) = 0;

    io::Connection::Detached connection;
    io::Time expires;
  };

  // How long one stays open with no request, unless the backend names a shorter time.
  static constexpr io::Duration kIdleTimeout = std::chrono::seconds(30);

  virtual void Connect(const io::Address& address, std::unique_ptr<io::Cipher> cipher,
                       io::Duration timeout) = 0;
  // Sends `head`, now or once connected. The client must be available.
  virtual Stream& Open(const RequestHead& head, bool end, ResponseReceiver& receiver) = 0;
  // Closes, resetting any streams.
  virtual void Terminate() = 0;
  // As Terminate of an idle client, but keeps the connection. If it cannot, it returns null and
  // stays open. Never from inside one of its callbacks.
  virtual std::unique_ptr<Parked> Park() = 0;

  // Whether it can take another request.
  [[nodiscard]] virtual bool available() const = 0;
  [[nodiscard]] virtual bool idle() const = 0;
};

// What the end of a backend connection means for a request, given whether any of it had left.
Cause CauseOf(io::Connection::Ending ending, bool sent);

}  // namespace cuttle::http
