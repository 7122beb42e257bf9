#pragma once

#include <memory>

#include "proxy/http/h1/body_reader.h"
#include "proxy/http/h1/parser.h"
#include "proxy/http/h1/writer.h"
#include "proxy/http/stream.h"
#include "proxy/io/connection.h"

namespace cuttle::h1 {

// HTTP/1.1 towards a backend, one request at a time. It is used again only after an exchange that
// ended cleanly in both directions, and while idle it closes at the first sign of anything.
class Client final : public http::Client, private io::Connection::Handler, private http::Stream {
 public:
  Client(io::EventLoop& loop, std::shared_ptr<Owner> owner);

  void Connect(const io::Address& address, std::unique_ptr<io::Cipher> cipher,
               io::Duration timeout) override;
  http::Stream& Open(const http::RequestHead& head, bool end,
                     http::ResponseReceiver& receiver) override {
    return Open(head, end, receiver, {});
  }
  http::Stream& Open(const http::RequestHead& head, bool end, http::ResponseReceiver& receiver,
                     RequestStyle style);
  void Terminate() override { connection_.Close(); }
  std::unique_ptr<Parked> Park() override;
  [[nodiscard]] bool available() const override { return idle(); }
  [[nodiscard]] bool idle() const override { return state_ == State::kIdle; }

 private:
  enum class State : uint8_t { kIdle, kHead, kBody, kComplete, kClosing };

  size_t OnData(std::string_view data) override;
  size_t OnBulk() override;
  void OnEnd() override;
  void OnEstablished() override { connection_.ClearDeadline(); }
  void OnDrained() override;
  void OnDeadline() override;
  void OnClosed(io::Connection::Ending ending) override;

  void SendBody(std::string_view data, bool end) override { writer_.WriteBody(data, end); }
  size_t SpliceBody(io::Connection& from, uint64_t most) override {
    return writer_.SpliceBody(from, most);
  }
  void SendTrailers(const http::Headers& trailers) override { writer_.WriteTrailers(trailers); }
  [[nodiscard]] bool congested() const override { return connection_.congested(); }
  void Pause(bool paused) override { connection_.Pause(paused); }
  void LimitReads(size_t size) override { connection_.LimitReads(size); }
  [[nodiscard]] size_t held() const override { return sizeof(*this) + connection_.held(); }
  void Close() override;

  size_t ReadHead(std::string_view data);
  size_t ReadBody(std::string_view data);
  void Complete(bool input_is_left);
  void Fail(http::Cause cause);

  const std::shared_ptr<Owner> owner_;
  io::Connection connection_;
  http::ResponseReceiver* receiver_ = nullptr;
  HeadScanner scanner_;
  BodyReader reader_;
  Writer writer_;
  io::Duration idle_timeout_ = kIdleTimeout;
  State state_ = State::kIdle;

  // Of the request in flight.
  uint64_t sent_before_ = 0;
  bool head_method_ = false;
  bool wants_upgrade_ = false;
  bool last_request_ = false;
  bool tunnel_ = false;
  bool reusable_ = false;
};

}  // namespace cuttle::h1
