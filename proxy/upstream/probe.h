#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "proxy/http/stream.h"
#include "proxy/io/connection.h"
#include "proxy/upstream/config.h"

namespace cuttle::upstream {

// Checks one endpoint again and again, on the control thread. Each check has a connection of its
// own, so it also shows that the endpoint still accepts them.
class Probe final : private http::ResponseReceiver {
 public:
  Probe(io::EventLoop& loop, const io::Address& address, const Settings& settings);
  ~Probe();

  // Workers may read this, also after the probe has gone.
  [[nodiscard]] std::shared_ptr<const std::atomic<bool>> healthy() const { return healthy_; }

 private:
  class TcpCheck;

  void OnHead(http::ResponseHead& head, bool end) override;
  void OnBody(std::string_view data, bool end) override;
  void OnTrailers(const http::Headers& trailers) override;
  void OnDrained() override {}
  void OnReset(http::Cause cause) override;

  void OnTimer();
  void SendRequest();
  void Conclude(bool passed);
  void HangUp();

  io::EventLoop& loop_;
  const io::Address address_;
  const v1::HealthCheck check_;
  const bool http2_;
  const std::shared_ptr<const tls::ClientContext> tls_;
  const io::Duration interval_;
  const io::Duration timeout_;
  const std::shared_ptr<std::atomic<bool>> healthy_ = std::make_shared<std::atomic<bool>>(true);
  // Results in a row that disagree with `healthy_`.
  uint32_t streak_ = 0;
  io::Timer timer_;

  // The check in flight.
  bool checking_ = false;
  std::unique_ptr<TcpCheck> tcp_;
  http::Client* client_ = nullptr;
  std::string reply_;
};

}  // namespace cuttle::upstream
