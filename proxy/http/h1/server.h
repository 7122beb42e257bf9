#pragma once

#include <memory>

#include "proxy/http/h1/body_reader.h"
#include "proxy/http/h1/parser.h"
#include "proxy/http/h1/writer.h"
#include "proxy/http/stream.h"
#include "proxy/io/connection.h"

namespace cuttle::h1 {

// HTTP/1.0 and 1.1 towards a client. Requests are served one at a time, so the connection is its
// own stream; pipelined ones wait in the input.
class Server final : public io::Session, private http::Stream, private http::Responder {
 public:
  // Takes over `connection`'s events. The first head is due by the deadline that is set on it.
  Server(io::Connection& connection, http::Service& service);

  void Drain() override;
  void Terminate() override { connection_.Close(); }
  [[nodiscard]] io::Time idle_since() const override;
  [[nodiscard]] size_t overhead() const override { return receiver_ == nullptr ? held() : 0; }

 private:
  enum class State : uint8_t {
    kIdle,       // Between requests, or dropping the body of one that has been answered.
    kHead,       // A head is due.
    kServing,    // The stream is open.
    kLingering,  // The last answer has been given, and the rest of its request is dropped.
    kClosing,
  };

  size_t OnData(std::string_view data) override;
  size_t OnBulk() override;
  void OnEnd() override;
  void OnDrained() override;
  void OnDeadline() override;
  void OnClosed(io::Connection::Ending ending) override;

  void SendBody(std::string_view data, bool end) override;
  size_t SpliceBody(io::Connection& from, uint64_t most) override {
    return writer_.SpliceBody(from, most);
  }
  void SendTrailers(const http::Headers& trailers) override;
  [[nodiscard]] bool congested() const override { return connection_.congested(); }
  void Pause(bool paused) override;
  void LimitReads(size_t size) override { connection_.LimitReads(size); }
  [[nodiscard]] size_t held() const override { return connection_.held(); }
  void Close() override;

  void SetReceiver(http::Receiver& receiver) override { receiver_ = &receiver; }
  void SendHead(const http::ResponseHead& head, bool end) override;

  size_t ReadHead(std::string_view data);
  size_t ReadBody(std::string_view data);
  void OnHangup();
  void CheckClient();
  void Refuse(http::Cause cause);
  void Reset(http::Cause cause);
  void Linger();
  void Finish();

  io::Connection& connection_;
  http::Service& service_;
  http::Receiver* receiver_ = nullptr;
  HeadScanner scanner_;
  BodyReader reader_;
  Writer writer_;
  io::Time idle_since_;
  State state_ = State::kHead;
  bool draining_ = false;

  // Of the request being served.
  Envelope envelope_;
  bool head_method_ = false;
  bool awaits_continue_ = false;
  bool awaits_upgrade_ = false;
  bool answered_ = false;
  // The client has said that this is its last, and nothing has come after its head.
  bool farewell_ = false;

  // Set once the client has ended its output during a request.
  struct Hangup {
    io::Duration next_check;
    // The response had begun, so nothing could be sent to tell a close from a half-close.
    bool in_doubt;
    uint64_t sent;
  };
  std::unique_ptr<Hangup> hangup_;
};

}  // namespace cuttle::h1
