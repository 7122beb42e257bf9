#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include "proxy/exchange/peer.h"
#include "proxy/exchange/worker_context.h"
#include "proxy/http/h3/server.h"
#include "proxy/quic/connection.h"
#include "proxy/routing/table.h"
#include "proxy/server/inbound.h"

namespace cuttle::proxy {

// A QUIC connection that a client opened: what Inbound is for TCP.
class QuicInbound final : public io::Linked<QuicInbound>,
                          public io::Disposable,
                          private quic::Connection::Handler,
                          private http::Service,
                          private overload::Holder {
 public:
  QuicInbound(exchange::WorkerContext& context, quic::Dispatcher& dispatcher,
              std::shared_ptr<exchange::ListenSocket> listen_socket);

  // `listen_socket` must have a port.
  void Start(const quic::Initial& initial);

  // As io::Session's.
  void Drain();
  void Terminate() { connection_.Close(quic::Connection::kNoError); }
  [[nodiscard]] io::Time idle_since() const { return http_ ? http_->idle_since() : accepted_; }

  [[nodiscard]] const exchange::ListenSocket& listen_socket() const { return *listen_socket_; }

 private:
  void OnEstablished() override;
  void OnFlush() override { http_->OnFlush(); }
  void OnMigrated() override;
  void OnClosed() override;

  void Serve(http::Stream& stream, http::Responder& responder,
             std::unique_ptr<http::Request> request, bool end) override;
  void OnRefused(http::Cause cause) override { NoteRefusal(context_, peer(), cause); }
  [[nodiscard]] Timeouts timeouts() const override { return peers_.back().timeouts; }
  void OnSessionEnded() override {}

  [[nodiscard]] overload::Holding holding() const override;
  void Shed() override { connection_.Close(quic::Connection::kExcessiveLoad); }

  const tls::ServerContext* ChooseCertificates(const std::string& server_name);
  // Null unless the server name has a listener that serves HTTP/3 to this client.
  [[nodiscard]] const routing::ListenerConfig* FindListener() const;
  void AddPeer();
  exchange::Peer& peer() { return peers_.back(); }

  exchange::WorkerContext& context_;
  const std::shared_ptr<exchange::ListenSocket> listen_socket_;
  // The last is the current one. Requests keep the address that they came from.
  std::list<exchange::Peer> peers_;
  std::string server_name_;
  const io::Time accepted_;
  bool draining_ = false;
  io::Timer handshake_timer_;
  quic::Connection connection_;
  std::optional<h3::Server> http_;
};

}  // namespace cuttle::proxy
