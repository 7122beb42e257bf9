#pragma once

#include <memory>

#include "proxy/http/h2/liveness.h"
#include "proxy/http/h2/session.h"
#include "proxy/http/stream.h"
#include "proxy/io/connection.h"

namespace cuttle::h2 {

// HTTP/2 towards a backend. The streams of many clients share it.
class Client final : public http::Client, private io::Connection::Handler, private Session {
 public:
  Client(io::EventLoop& loop, std::shared_ptr<Owner> owner);

  void Connect(const io::Address& address, std::unique_ptr<io::Cipher> cipher,
               io::Duration timeout) override;
  http::Stream& Open(const http::RequestHead& head, bool end,
                     http::ResponseReceiver& receiver) override;
  void Terminate() override { connection_.Close(); }
  std::unique_ptr<Parked> Park() override;
  [[nodiscard]] bool available() const override;
  [[nodiscard]] bool idle() const override { return stream_count() == 0; }

 private:
  class ClientStream;

  Client(io::EventLoop& loop, std::shared_ptr<Owner> owner, std::unique_ptr<Codec> codec,
         Liveness::Ration ration);

  size_t OnData(std::string_view data) override;
  void OnEnd() override { connection_.Close(); }
  void OnEstablished() override;
  void OnDrained() override { FlushSoon(); }
  void OnDeadline() override;
  void OnClosed(io::Connection::Ending ending) override;

  void OnMessageFrame() override { liveness_.OnMessageFrame(); }
  void OnSettings() override;
  void OnPingAnswered() override { liveness_.OnPingAnswered(); }
  void OnFlushed(bool sent_data) override;

  [[nodiscard]] uint32_t advertised_streams() const;

  const std::shared_ptr<Owner> owner_;
  io::Connection connection_;
  Liveness liveness_;
  bool secure_ = false;
  bool waits_idle_ = false;
};

}  // namespace cuttle::h2
