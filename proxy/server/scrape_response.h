#pragma once

#include <memory>
#include <string>

#include "proxy/http/stream.h"
#include "proxy/io/event_loop.h"
#include "proxy/telemetry/scrape.h"

namespace cuttle::proxy {

// Sends the body of /metrics as fast as its client reads. It lives on the admin thread, and has
// each piece made on another, so that no probe waits for a lock or for compression.
class ScrapeResponse final : public std::enable_shared_from_this<ScrapeResponse>,
                             public http::Receiver {
 public:
  // `collector` is that other thread's loop, and must stop before `connection`'s is destroyed.
  ScrapeResponse(io::Connection& connection, http::Stream& stream, io::EventLoop& collector,
                 std::shared_ptr<telemetry::Scrape> scrape);

  // Call it once the head has been sent.
  void Continue();

  [[nodiscard]] bool active() const { return stream_ != nullptr; }
  // Since when the client has not been reading, or kNever.
  [[nodiscard]] io::Time stalled_since() const { return stalled_since_; }

 private:
  void OnPiece(const std::string& piece);
  http::Stream& End();

  void OnBody(std::string_view /*data*/, bool /*end*/) override {}
  void OnTrailers(const http::Headers& /*trailers*/) override {}
  void OnDrained() override { Continue(); }
  void OnReset(http::Cause /*cause*/) override { End(); }

  io::EventLoop& loop_;
  http::Stream* stream_;
  io::EventLoop& collector_;
  std::shared_ptr<telemetry::Scrape> scrape_;
  bool collecting_ = false;
  io::Time stalled_since_ = io::kNever;
  io::Timer stall_timer_;
};

// Whether the request's Accept-Encoding allows gzip.
bool AcceptsGzip(const http::RequestHead& request);

}  // namespace cuttle::proxy
