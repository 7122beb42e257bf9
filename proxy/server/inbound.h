#pragma once

#include <cstdint>
#include <memory>

#include "proxy/exchange/peer.h"
#include "proxy/exchange/worker_context.h"
#include "proxy/http/stream.h"
#include "proxy/io/connection.h"
#include "proxy/routing/table.h"

namespace cuttle::proxy {

// Counts and logs what a codec has answered by itself.
void NoteRefusal(exchange::WorkerContext& context, const exchange::Peer& peer, http::Cause cause);

// A TCP connection that a client opened. It reads what comes before the protocol proper:
//
//   PROXY header -> ClientHello -> handshake -> first bytes -> HTTP/1 or HTTP/2
//        |               |             |
//        +---------------+-------------+--> a TCP relay
//
// and then hands the connection to a session, which it owns.
class Inbound final : public io::Linked<Inbound>,
                      public io::Disposable,
                      private io::Connection::Handler,
                      private http::Service,
                      private overload::Holder {
 public:
  Inbound(exchange::WorkerContext& context, std::shared_ptr<exchange::ListenSocket> listen_socket);

  // `listen_socket` must have a port.
  void Start(io::Fd socket, const io::Address& peer);

  // As io::Session's.
  void Drain();
  void Terminate();
  // Ends a connection whose PROXY header the port no longer trusts. Its next request could
  // go to a listener that never trusted the sender.
  void CheckProxySender();
  [[nodiscard]] io::Time idle_since() const {
    return session_ ? session_->idle_since() : accepted_;
  }

  [[nodiscard]] const exchange::ListenSocket& listen_socket() const { return *listen_socket_; }

 private:
  enum class Stage : uint8_t { kProxyHeader, kClientHello, kHandshake, kFirstBytes };

  size_t OnData(std::string_view data) override;
  void OnEnd() override { connection_.Close(); }
  void OnEstablished() override;
  void OnDeadline() override { connection_.Close(); }
  void OnClosed(io::Connection::Ending ending) override;

  void Serve(http::Stream& stream, http::Responder& responder,
             std::unique_ptr<http::Request> request, bool end) override;
  void OnRefused(http::Cause cause) override { NoteRefusal(context_, peer_, cause); }
  [[nodiscard]] Timeouts timeouts() const override { return peer_.timeouts; }
  void OnSessionEnded() override;

  [[nodiscard]] overload::Holding holding() const override;
  void Shed() override { idle_since() == io::kNever ? connection_.Abort() : Terminate(); }

  size_t ReadProxyHeader(std::string_view data);
  void OnClientAddressKnown();
  void ReadClientHello(std::string_view data);
  void StartHttp(bool http2);
  void StartRelay();
  [[nodiscard]] const routing::Listener* FindListener() const;

  exchange::WorkerContext& context_;
  const std::shared_ptr<exchange::ListenSocket> listen_socket_;
  exchange::Peer peer_;
  // Who sent a PROXY header, unless the connection is a relay, whose route is settled.
  std::optional<io::Address> proxy_sender_;
  const io::Time accepted_;
  Stage stage_ = Stage::kProxyHeader;
  bool draining_ = false;
  io::Connection connection_;
  std::unique_ptr<io::Session> session_;
};

}  // namespace cuttle::proxy
