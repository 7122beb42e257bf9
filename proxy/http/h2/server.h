#pragma once

#include <string_view>

#include "proxy/http/h2/frame_check.h"
#include "proxy/http/h2/session.h"
#include "proxy/http/stream.h"
#include "proxy/io/connection.h"

namespace cuttle::h2 {

// What a client sends first.
inline constexpr std::string_view kPreface = NGHTTP2_CLIENT_MAGIC;

// HTTP/2 towards a client.
class Server final : public io::Session, private h2::Session {
 public:
  // Takes over `connection`'s events. The preface is due by the deadline that is set on it.
  Server(io::Connection& connection, http::Service& service);

  void Drain() override;
  void Terminate() override;
  [[nodiscard]] io::Time idle_since() const override;
  [[nodiscard]] size_t overhead() const override { return connection_.held() + held(); }

 private:
  class ServerStream;

  // What the connection's deadline is waiting for.
  enum class Wait : uint8_t { kHead, kRequest, kNothing };

  size_t OnData(std::string_view data) override;
  void OnEnd() override { GoAway(); }
  void OnDrained() override { FlushSoon(); }
  void OnDeadline() override { GoAway(); }
  void OnClosed(io::Connection::Ending ending) override;

  void OnNewStream(int32_t id) override;
  void OnStreamCut(int32_t id) override { frame_check_.NoteCut(id); }
  void OnPingAnswered() override;
  void OnFlushed(bool sent_data) override;

  void AdjustStreamWindows();
  void RefuseNewStreams(uint32_t error_code = NGHTTP2_NO_ERROR);

  io::Connection& connection_;
  http::Service& service_;
  FrameCheck frame_check_;
  // What our last settings give each stream, and since when.
  int32_t stream_window_ = kLargeStreamWindow;
  io::Time stream_window_since_;
  io::Time idle_since_;
  Wait wait_ = Wait::kHead;
  bool had_request_ = false;
  int32_t last_stream_ = INT32_MAX;  // The last that will be served.
  io::Timer drain_timer_;
};

}  // namespace cuttle::h2
