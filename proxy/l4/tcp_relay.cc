#include "proxy/l4/tcp_relay.h"

#include <utility>

#include "proxy/io/proxy_protocol.h"
#include "proxy/l4/loop_detection.h"
#include "proxy/upstream/call.h"

namespace cuttle::l4 {

using Ending = io::Connection::Ending;

// One attempt at a backend.
class TcpRelay::Backend final : public io::Disposable, private io::Connection::Handler {
 public:
  Backend(TcpRelay& relay, uint32_t host)
      : lease(relay.balancer_, host, relay.ends_.client),
        connection(relay.context_.loop(), *this),
        relay_(relay) {}

  upstream::Lease lease;
  io::Connection connection;

 private:
  size_t OnData(std::string_view data) override {
    lease.Answered();
    return relay_.Relay(data, connection, relay_.client_);
  }
  size_t OnBulk() override { return relay_.Splice(connection, relay_.client_); }
  void OnEnd() override {
    if (!relay_.client_ended_) lease.HungUp();
    relay_.client_.EndOutput();
  }
  void OnEstablished() override { relay_.OnBackendEstablished(); }
  void OnDrained() override {
    relay_.NoteActivity();
    relay_.client_.Pause(false);
  }
  void OnDeadline() override { connection.Close(Ending::kUnreachable); }
  void OnClosed(Ending ending) override { relay_.OnBackendClosed(ending); }

  TcpRelay& relay_;
};

TcpRelay::TcpRelay(upstream::Context& context, io::Connection& client, const Ends& ends,
                   Owner& owner)
    : context_(context), client_(client), ends_(ends), owner_(owner) {
  client_.set_handler(*this);
}

TcpRelay::~TcpRelay() = default;

void TcpRelay::Start(const routing::Rule* rule, overload::Manager& overload) {
  const std::optional<int> ttl = OnwardTtl(io::ReceivedTtl(client_.socket()));
  if (!ttl) return client_.Abort();
  ttl_ = *ttl;
  const routing::Backend* const backend =
      rule == nullptr ? nullptr : rule->PickBackend(context_.Random());
  if (backend != nullptr && backend->cluster != nullptr)
    balancer_ = backend->cluster->BalancerFor(context_);
  if (balancer_ == nullptr ||
      !permit_.Acquire(balancer_->settings().breaker, context_.loop().now())) {
    return client_.Abort();
  }
  route_ = rule->route->source;
  tenant_ = rule->route->tenant();
  if (!overload.Admit([this] { return user(); })) return client_.Abort();
  overload.Add(*this);
  idle_timeout_ = rule->idle_timeout;
  // The client's bytes wait where they are, so any endpoint can still have all of them.
  client_.Pause(true);
  client_.ClearDeadline();
  Connect();
}

void TcpRelay::Connect() {
  const std::optional<uint32_t> host = balancer_->Pick({.client = ends_.client, .tried = tried_});
  if (!host || tried_.size() > upstream::kMaxFailovers) {
    permit_.Report(false, context_.loop().now());
    return client_.Abort();
  }
  backend_ = std::make_unique<Backend>(*this, *host);
  tried_.push_back(backend_->lease.host().id);
  const upstream::Settings& settings = balancer_->settings();
  backend_->connection.Connect(
      backend_->lease.host().address, settings.tls ? settings.tls->Connect("") : nullptr,
      settings.cluster.proxy_protocol_version() == 0
          ? ""
          : io::EncodeProxyHeader(settings.cluster.proxy_protocol_version(), ends_.client,
                                  ends_.local),
      ttl_);
  backend_->connection.SetDeadline(settings.connect_timeout());
  context_.stats().backend_connections_opened.Add();
}

void TcpRelay::OnBackendEstablished() {
  established_ = true;
  backend_->connection.ClearDeadline();
  backend_->lease.Connected();
  permit_.Report(true, context_.loop().now());
  NoteActivity();
}

size_t TcpRelay::Relay(std::string_view data, io::Connection& from, io::Connection& to) {
  NoteActivity();
  to.WriteBulk(data);
  if (to.congested()) from.Pause(true);
  return data.size();
}

size_t TcpRelay::Splice(io::Connection& from, io::Connection& to) {
  const size_t size = to.SpliceFrom(from, io::kUnbounded);
  if (size > 0) NoteActivity();
  if (size > 0 && to.congested()) from.Pause(true);
  return size;
}

size_t TcpRelay::OnBulk() { return backend_ ? Splice(client_, backend_->connection) : 0; }

size_t TcpRelay::OnData(std::string_view data) {
  if (!backend_) return data.size();
  backend_->lease.Sent();
  return Relay(data, client_, backend_->connection);
}

void TcpRelay::OnEnd() {
  client_ended_ = true;
  if (backend_) backend_->connection.EndOutput();
}

void TcpRelay::OnDrained() {
  NoteActivity();
  if (backend_) backend_->connection.Pause(false);
}

void TcpRelay::NoteActivity() {
  last_active_ = context_.loop().now();
  client_.SetDeadline(idle_timeout_);
}

void TcpRelay::OnBackendClosed(Ending ending) {
  if (ending == Ending::kUnreachable) backend_->lease.Unreachable();
  if (established_ && !client_ended_ && !client_closed_) backend_->lease.HungUp();
  context_.loop().Dispose(backend_.release());
  if (client_closed_) return EndIfClosed();
  if (ending == Ending::kOutOfResources) {
    // Our own shortage says nothing about the endpoint. Each round closes something, so this ends.
    tried_.pop_back();
    return context_.FreeDescriptor() ? Connect() : client_.Abort();
  }
  if (!established_) return Connect();
  if (ending != Ending::kDone) client_.Abort();
}

void TcpRelay::OnClosed(Ending ending) {
  client_closed_ = true;
  if (backend_) {
    // After a clean end the backend may still be owed some bytes.
    ending == Ending::kDone ? backend_->connection.Finish() : backend_->connection.Abort();
  }
  EndIfClosed();
}

void TcpRelay::Terminate() {
  client_.Abort();
  if (backend_) backend_->connection.Abort();
}

size_t TcpRelay::overhead() const {
  return client_.held() + (backend_ ? backend_->connection.held() : 0);
}

overload::Holding TcpRelay::holding() const {
  return {.user = user(),
          .bytes = sizeof(*this) + overhead(),
          .client_connections = 1,
          .backend_socket = backend_ != nullptr,
          .endpoint = backend_ ? backend_->lease.host().address : io::Address(),
          .started = started_,
          .last_active = last_active_,
          .awaits_client = client_.congested()};
}

void TcpRelay::EndIfClosed() {
  if (backend_ != nullptr || std::exchange(ended_, true)) return;
  Unlink();
  owner_.OnSessionEnded();
}

}  // namespace cuttle::l4
