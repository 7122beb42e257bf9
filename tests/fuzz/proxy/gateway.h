#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "proxy/exchange/worker_context.h"
#include "proxy/server/inbound.h"
#include "proxy/server/quic_inbound.h"
#include "tests/fuzz/proxy/control.h"

namespace cuttle::fuzz {

// A worker with a fixed table, whose loop turns only when it is told to. It serves one connection
// at a time, and its routes lead to two sockets that the caller accepts from.
class Gateway final : private quic::Socket::Handler {
 public:
  // What every client is said to come from.
  static constexpr std::string_view kClientIp = "192.0.2.7";
  // No request without a token gets below it.
  static constexpr std::string_view kPrivatePath = "/private";

  Gateway();

  // Returns the client's end.
  io::Fd Connect();
  // Where it takes QUIC, on loopback.
  [[nodiscard]] const io::Address& quic_address() const { return quic_socket_->address(); }
  void CloseQuicConnections();
  // One pass of the loop. It does not wait.
  void Turn();
  void Drain();
  // Replaces the routes and clusters with equal ones.
  void Swap();

  // Whether it has no connection and no request.
  [[nodiscard]] bool idle();
  [[nodiscard]] const io::Fd& backends() const { return backends_; }
  // Where filters call out to.
  [[nodiscard]] const io::Fd& services() const { return services_; }

 private:
  class Socket;

  void OnInitial(const quic::Initial& initial) override;

  const io::Fd backends_;
  const io::Fd services_;
  Control control_;
  filter::Runtime filters_;
  overload::Budget budget_{1};
  overload::Manager overload_;
  exchange::WorkerContext exchange_;
  io::List<proxy::Inbound> connections_;
  quic::Workers workers_{1};
  quic::Dispatcher dispatcher_{*control_.loop, control_.upstream.stats(), workers_, 0};
  std::optional<quic::Socket> quic_socket_;
  io::List<proxy::QuicInbound> quic_connections_;
  v1::Update snapshot_;
};

}  // namespace cuttle::fuzz
