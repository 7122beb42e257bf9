#include "proxy/server/quic_inbound.h"

#include <utility>

#include "proxy/exchange/exchange.h"
#include "proxy/tls/context.h"

namespace cuttle::proxy {

QuicInbound::QuicInbound(exchange::WorkerContext& context, quic::Dispatcher& dispatcher,
                         std::shared_ptr<exchange::ListenSocket> listen_socket)
    : context_(context),
      listen_socket_(std::move(listen_socket)),
      accepted_(context.loop().now()),
      handshake_timer_(context.loop(), [this] { Terminate(); }),
      connection_(
          dispatcher, [this](const std::string& name) { return ChooseCertificates(name); }, *this) {
}

void QuicInbound::Start(const quic::Initial& initial) {
  const Timeouts timeouts = listen_socket_->port()->least_specific->timeouts;
  handshake_timer_.SetIn(timeouts.head);
  context_.overload.Add(*this);
  connection_.Start(initial, timeouts.idle);
}

// A load balancer that must name its clients in a PROXY header has no way to do so here.
const routing::ListenerConfig* QuicInbound::FindListener() const {
  const routing::Port* const port = listen_socket_->port();
  const routing::Listener* const listener = port == nullptr ? nullptr : port->Find(server_name_);
  if (listener == nullptr ||
      port->least_specific->proxy_protocol_from.Contains(connection_.peer())) {
    return nullptr;
  }
  const routing::ListenerConfig& config = *listener->config;
  return config.http3 && !config.failed ? &config : nullptr;
}

const tls::ServerContext* QuicInbound::ChooseCertificates(const std::string& server_name) {
  server_name_ = server_name;
  const routing::ListenerConfig* const config = FindListener();
  return config == nullptr ? nullptr : config->tls.get();
}

void QuicInbound::OnEstablished() {
  telemetry::Stats& stats = context_.stats();
  (connection_.tls().resumed() ? stats.handshakes_resumed : stats.handshakes_full).Add();
  handshake_timer_.Cancel();
  // The table may have changed during the handshake.
  const routing::ListenerConfig* const config = FindListener();
  if (config == nullptr || !config->tls->Admits(connection_.tls())) return Terminate();
  AddPeer();
  peer().timeouts = config->timeouts;
  http_.emplace(connection_, static_cast<http::Service&>(*this));
  if (draining_) http_->Drain();
}

void QuicInbound::AddPeer() {
  exchange::Peer& added = peers_.emplace_back();
  added.listen_socket = listen_socket_.get();
  added.address = connection_.peer();
  added.ip = added.address.IpToString();
  added.known_destination = connection_.local();
  added.port = listen_socket_->port_number();
  added.scheme = "https";
  added.tls = &connection_.tls();
  added.server_name = server_name_;
}

void QuicInbound::OnMigrated() {
  const routing::Port* const port = listen_socket_->port();
  if (port != nullptr && port->least_specific->proxy_protocol_from.Contains(connection_.peer())) {
    return Terminate();
  }
  const Timeouts kept = timeouts();
  peers_.remove_if([](const exchange::Peer& old) { return old.requests == 0; });
  AddPeer();
  peer().timeouts = kept;
  if (connection_.short_of_paths()) Drain();
}

void QuicInbound::Serve(http::Stream& stream, http::Responder& responder,
                        std::unique_ptr<http::Request> request, bool end) {
  exchange::Exchange::Start(context_, peer(), stream, responder, std::move(request), end);
}

// What quiche buffers is the connection's, and only closing that frees it for certain.
overload::Holding QuicInbound::holding() const {
  const bool idle = idle_since() != io::kNever;
  return {.user = {connection_.peer()},
          .bytes = connection_.held() + (http_ ? http_->overhead() : 0),
          .started = accepted_,
          .last_active = idle ? idle_since() : context_.loop().now(),
          .awaits_client = peers_.empty() || peers_.back().requests == 0,
          .idle = idle};
}

void QuicInbound::Drain() {
  if (!http_) {
    draining_ = true;
  } else if (listen_socket_->port() == nullptr) {
    // No route would be found here, though the same request may be served over TCP.
    http_->RefuseNewRequests();
  } else if (!std::exchange(draining_, true)) {
    http_->Drain();
  }
}

void QuicInbound::OnClosed() {
  if (!connection_.established()) context_.stats().handshakes_failed.Add();
  handshake_timer_.Cancel();
  if (http_) http_->OnClosed();
  for (exchange::Peer& one : peers_) one.private_pools.Close();
  Linked<QuicInbound>::Unlink();
  Linked<Holder>::Unlink();
  context_.loop().Dispose(this);
  listen_socket_->OnConnectionClosed();
}

}  // namespace cuttle::proxy
