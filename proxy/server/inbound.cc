#include "proxy/server/inbound.h"

#include <utility>

#include "proxy/exchange/exchange.h"
#include "proxy/http/h1/server.h"
#include "proxy/http/h2/server.h"
#include "proxy/io/proxy_protocol.h"
#include "proxy/l4/tcp_relay.h"
#include "proxy/tls/client_hello.h"
#include "proxy/tls/context.h"

namespace cuttle::proxy {
namespace {

// A fatal unrecognized_name alert, so that the client can say what was wrong.
constexpr std::string_view kUnknownNameAlert("\x15\x03\x03\x00\x02\x02\x70", 7);

// While draining, for a connection that has not yet said what it wants.
constexpr io::Duration kDrainGrace = std::chrono::seconds(2);

}  // namespace

void NoteRefusal(exchange::WorkerContext& context, const exchange::Peer& peer, http::Cause cause) {
  const http::CauseInfo& info = http::Describe(cause);
  context.stats().CountCause(cause);
  context.stats().CountRequest(info.status, {});
  if (!context.access_log.enabled()) return;
  context.access_log.Add({.client = peer.ip, .status = info.status, .cause = info.name});
}

Inbound::Inbound(exchange::WorkerContext& context,
                 std::shared_ptr<exchange::ListenSocket> listen_socket)
    : context_(context),
      listen_socket_(std::move(listen_socket)),
      accepted_(context.upstream.loop().now()),
      connection_(context.upstream.loop(), *this) {}

void Inbound::Start(io::Fd socket, const io::Address& peer) {
  const routing::ListenerConfig& config = *listen_socket_->port()->least_specific;
  peer_.listen_socket = listen_socket_.get();
  peer_.address = peer;
  peer_.connection = &connection_;
  peer_.port = listen_socket_->port_number();
  peer_.timeouts = config.timeouts;
  context_.overload.Add(*this);
  connection_.Adopt(std::move(socket));
  connection_.SetDeadline(peer_.timeouts.head);
  if (!config.proxy_protocol_from.Contains(peer)) OnClientAddressKnown();
}

size_t Inbound::OnData(std::string_view data) {
  if (listen_socket_->port() == nullptr) {
    connection_.Close();
  } else if (stage_ == Stage::kProxyHeader) {
    return ReadProxyHeader(data);
  } else if (stage_ == Stage::kClientHello) {
    ReadClientHello(data);
  } else if (peer_.tls != nullptr) {
    // RFC 9113, section 3.3: over TLS, only ALPN starts HTTP/2.
    StartHttp(/*http2=*/false);
  } else {
    // "PRI " is a method that only HTTP/2's preface uses.
    constexpr std::string_view kHttp2 = h2::kPreface.substr(0, 4);
    if (data.size() >= kHttp2.size() || !kHttp2.starts_with(data))
      StartHttp(data.starts_with(kHttp2));
  }
  return 0;
}

size_t Inbound::ReadProxyHeader(std::string_view data) {
  const io::ProxyHeader header = io::ParseProxyHeader(data);
  if (header.result == io::ProxyHeader::Result::kMalformed) connection_.Close();
  if (header.result != io::ProxyHeader::Result::kComplete) return 0;
  proxy_sender_ = peer_.address;
  peer_.address = header.source.value_or(peer_.address);
  peer_.known_destination = header.destination;
  OnClientAddressKnown();
  return header.size;
}

void Inbound::OnClientAddressKnown() {
  const routing::Port::Kind kind = listen_socket_->port()->kind;
  stage_ = kind == routing::Port::Kind::kTls ? Stage::kClientHello : Stage::kFirstBytes;
  if (kind == routing::Port::Kind::kTcp) StartRelay();
}

const routing::Listener* Inbound::FindListener() const {
  return listen_socket_->port() == nullptr ? nullptr
                                           : listen_socket_->port()->Find(peer_.server_name);
}

// The hello stays in the input, for the handshake or for the backend.
void Inbound::ReadClientHello(std::string_view data) {
  const tls::ClientHello hello = tls::ParseClientHello(data);
  if (hello.result == tls::ClientHello::Result::kIncomplete) return;
  stage_ = Stage::kHandshake;
  if (hello.result == tls::ClientHello::Result::kMalformed) return connection_.Close();

  peer_.server_name = hello.server_name;
  const routing::Listener* const listener = FindListener();
  if (listener != nullptr && listener->config->protocol == routing::Protocol::kTlsPassthrough) {
    return StartRelay();
  }
  // Gateway API has a port of TLSRoutes drop the connection, as for a name that has no route.
  if (listener == nullptr && listen_socket_->port() != nullptr &&
      listen_socket_->port()->least_specific->protocol != routing::Protocol::kHttps) {
    return connection_.Close();
  }
  if (listener == nullptr || listener->config->failed) {
    connection_.Write(kUnknownNameAlert);
    return connection_.Finish();
  }
  std::unique_ptr<tls::Session> tls = listener->config->tls->Accept(hello);
  peer_.tls = tls.get();
  peer_.scheme = "https";
  peer_.timeouts = listener->config->timeouts;
  connection_.StartTls(std::move(tls));
}

void Inbound::OnEstablished() {
  telemetry::Stats& stats = context_.upstream.stats();
  (peer_.tls->resumed() ? stats.handshakes_resumed : stats.handshakes_full).Add();
  stage_ = Stage::kFirstBytes;
  // The table may have changed during the handshake.
  const routing::Listener* const listener = FindListener();
  if (listener == nullptr || listener->config->tls == nullptr ||
      !listener->config->tls->Admits(*peer_.tls)) {
    return connection_.Close();
  }
  if (listener->config->protocol == routing::Protocol::kTlsTerminate) return StartRelay();
  if (peer_.tls->protocol() == "h2") return StartHttp(/*http2=*/true);
  connection_.SetDeadline(draining_ ? kDrainGrace : peer_.timeouts.head);
}

void Inbound::StartHttp(bool http2) {
  peer_.ip = peer_.address.IpToString();
  http::Service& service = *this;
  if (http2) {
    session_ = std::make_unique<h2::Server>(connection_, service);
  } else {
    session_ = std::make_unique<h1::Server>(connection_, service);
  }
  if (draining_) session_->Drain();
}

void Inbound::StartRelay() {
  proxy_sender_.reset();
  // The relay has a route, and answers for the connection from here on.
  Linked<Holder>::Unlink();
  const l4::TcpRelay::Ends ends{peer_.address, peer_.Destination()};
  auto* const relay = new l4::TcpRelay(context_.upstream, connection_, ends, *this);
  session_.reset(relay);
  relay->Start(FindListener()->FindRule(peer_.server_name), context_.overload);
}

void Inbound::Serve(http::Stream& stream, http::Responder& responder,
                    std::unique_ptr<http::Request> request, bool end) {
  // An HTTP/1.0 client need not name a host, but the backend will be spoken to in a later version.
  if (request->head.authority.empty()) {
    request->head.authority = request->arena.Copy(
        peer_.server_name.empty() ? io::LocalAddress(connection_.socket()).ToString()
                                  : peer_.server_name);
  }
  exchange::Exchange::Start(context_, peer_, stream, responder, std::move(request), end);
}

overload::Holding Inbound::holding() const {
  const bool idle = idle_since() != io::kNever;
  return {.user = {peer_.address},
          .bytes = sizeof(*this) + (session_ ? session_->overhead() : connection_.held()),
          .client_connections = peer_.requests == 0 ? 1.0 : 0.0,
          .started = accepted_,
          .last_active = idle ? idle_since() : context_.loop().now(),
          .awaits_client = peer_.requests == 0 || connection_.congested(),
          .idle = idle};
}

void Inbound::Drain() {
  if (std::exchange(draining_, true)) return;
  session_ ? session_->Drain() : connection_.SetDeadline(kDrainGrace);
}

void Inbound::Terminate() { session_ ? session_->Terminate() : connection_.Close(); }

void Inbound::CheckProxySender() {
  if (!proxy_sender_ && stage_ != Stage::kProxyHeader) return;
  const io::Networks& trusted = listen_socket_->port()->least_specific->proxy_protocol_from;
  if (!trusted.Contains(proxy_sender_.value_or(peer_.address))) Terminate();
}

void Inbound::OnClosed(io::Connection::Ending /*ending*/) {
  if (stage_ == Stage::kHandshake) context_.upstream.stats().handshakes_failed.Add();
  OnSessionEnded();
}

void Inbound::OnSessionEnded() {
  peer_.private_pools.Close();
  peer_.Unlink();
  Linked<Inbound>::Unlink();
  Linked<Holder>::Unlink();
  context_.upstream.loop().Dispose(this);
  listen_socket_->OnConnectionClosed();
}

}  // namespace cuttle::proxy
