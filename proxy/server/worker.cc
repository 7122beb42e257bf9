#include "proxy/server/worker.h"

#include <pthread.h>

#include <optional>
#include <utility>

#include "proxy/io/acceptor.h"
#include "proxy/l4/udp_relay.h"

namespace cuttle::proxy {
namespace {

// A connection that was used more recently is likely to have a request on its way.
constexpr io::Duration kLeastIdleToShed = std::chrono::milliseconds(250);

// How many connections one search for an idle one looks at.
constexpr int kShedSample = 64;
constexpr int kShedSearch = 4096;

}  // namespace

// One of this worker's listening sockets. Its connections keep it alive after the socket has gone.
class Worker::ActiveSocket final : public exchange::ListenSocket,
                                   public std::enable_shared_from_this<ActiveSocket>,
                                   private io::Acceptor::Handler,
                                   private quic::Socket::Handler {
 public:
  ActiveSocket(Worker& worker, const routing::SocketKey& key, const routing::Port& port,
               io::Fd socket)
      : worker_(worker), key_(key) {
    if (port.kind == routing::Port::Kind::kQuic) {
      quic_.emplace(worker.quic_, key.address, std::move(socket),
                    static_cast<quic::Socket::Handler*>(this));
    } else if (port.kind == routing::Port::Kind::kUdp) {
      udp_.emplace(worker.upstream_, worker.overload_, std::move(socket));
    } else {
      acceptor_.emplace(*worker.loop_, std::move(socket),
                        static_cast<io::Acceptor::Handler&>(*this));
    }
    SetPort(port);
  }

  [[nodiscard]] const routing::Port* port() const override { return port_; }
  [[nodiscard]] uint16_t port_number() const override { return key_.address.port(); }
  [[nodiscard]] bool offers_http3() const override {
    const auto udp = worker_.sockets_.find({key_.address, io::Transport::kUdp});
    return key_.transport == io::Transport::kTcp && udp != worker_.sockets_.end() &&
           udp->second->port_->kind == routing::Port::Kind::kQuic;
  }
  void OnConnectionClosed() override { worker_.OnConnectionClosed(key_.transport); }

  void SetPort(const routing::Port& port) {
    port_ = &port;
    if (udp_) udp_->SetPort(port);
  }

  void StopAccepting(bool replaced) {
    if (udp_ && replaced) udp_->StopReading();
    if (quic_) quic_->StopAccepting();
    if (quic_ && replaced) quic_->Release();
    // A successor keeps the queue open.
    if (acceptor_ && !replaced) acceptor_->AcceptQueued();
    acceptor_.reset();
  }

  // Leaves the table. Returns the socket, if it is still open.
  io::Fd Retire() {
    io::Fd socket;
    if (acceptor_) socket = acceptor_->TakeSocket();
    if (udp_) socket = udp_->TakeSocket();
    if (quic_) socket = quic_->Release();
    acceptor_.reset();
    udp_.reset();
    quic_.reset();
    port_ = nullptr;
    return socket;
  }

 private:
  [[nodiscard]] bool IsFull(overload::Resource resource) const {
    return worker_.budget_.used(resource) >= worker_.budget_.limit(resource);
  }

  [[nodiscard]] bool HasRoom() const override {
    return !IsFull(overload::Resource::kConnections) && !IsFull(overload::Resource::kDescriptors);
  }

  bool MakeRoom() override {
    const bool at_limit = IsFull(overload::Resource::kConnections);
    if (at_limit ? worker_.CloseIdle() : worker_.upstream_.FreeDescriptor()) return true;
    if (at_limit) worker_.overload_.OnConnectionLimit();
    worker_.at_connection_limit_();
    return false;
  }

  void OnAccepted(io::Fd socket, const io::Address& peer) override {
    worker_.OnAccepted(key_, std::move(socket), peer);
  }

  void OnInitial(const quic::Initial& initial) override {
    const overload::User user{io::Address(initial.datagram.path.peer.any)};
    if (!worker_.overload_.Admit([&user] { return user; }) || !worker_.MakeRoomForQuic()) return;
    auto* const connection = new QuicInbound(worker_.exchange_, worker_.quic_, shared_from_this());
    worker_.quic_connections_.PushBack(*connection);
    connection->Start(initial);
  }

  Worker& worker_;
  const routing::SocketKey key_;
  const routing::Port* port_ = nullptr;
  std::optional<io::Acceptor> acceptor_;
  std::optional<l4::UdpRelay> udp_;
  std::optional<quic::Socket> quic_;
};

Worker::Worker(int index, std::unique_ptr<io::EventLoop> loop, telemetry::Stats& stats,
               LogWriter& log, overload::Budget& budget, ConnectionBalancer& balancer,
               quic::Workers& quic, Hooks hooks)
    : index_(index),
      loop_(std::move(loop)),
      budget_(budget),
      balancer_(balancer),
      at_connection_limit_(std::move(hooks.at_connection_limit)),
      upstream_(
          *loop_, stats, index, [this] { return CloseIdle(); }, std::move(hooks.parking)),
      directory_(upstream_),
      filters_(upstream_, directory_, hooks.retire),
      overload_(*loop_, budget, stats, index,
                std::bind_front(&upstream::Context::CloseIdleWhile, &upstream_)),
      exchange_{
          upstream_,    filters_, overload_, exchange::Pins(hooks.retire), std::move(hooks.vitals),
          {*loop_, log}},
      quic_(*loop_, stats, quic, index),
      thread_([this] {
        pthread_setname_np(pthread_self(), "cuttle-worker");
        overload_.Start();
        loop_->Run();
        overload_.Stop();
      }) {
  balancer_.Join(index, *this);
}

Worker::~Worker() {
  Post([this] { loop_->Stop(); });
  thread_.join();
}

void Worker::Swap(const Version& version, Sockets opened) {
  const routing::Table& table = version.table;
  exchange_.pins.Secure();
  exchange_.identity_headers = version.identity_headers;
  exchange_.access_log.set_format(version.access_log);
  exchange_.tracer = version.tracer.get();
  directory_.Apply(version.clusters, version.dns_servers);
  filters_.Apply(version.filters);

  bool trust_changed = false;
  const size_t retired = std::erase_if(sockets_, [&](const auto& entry) {
    const auto& [key, active] = entry;
    const auto next = table.find(key);
    if (next != table.end() && next->second.kind == active->port()->kind) {
      trust_changed |= next->second.least_specific->proxy_protocol_from !=
                       active->port()->least_specific->proxy_protocol_from;
      active->SetPort(next->second);
      return false;
    }
    // A socket that changes protocol stays open, but its old connections must not reach the new
    // listeners: plain text would get in where TLS is now required.
    io::Fd socket = active->Retire();
    if (next != table.end() && socket.valid()) opened.emplace(key, std::move(socket));
    return true;
  });
  if (retired > 0 || trust_changed) {
    connections_.ForEach([](Inbound& connection) {
      connection.listen_socket().port() == nullptr ? connection.Drain()
                                                   : connection.CheckProxySender();
    });
    quic_connections_.ForEach([](QuicInbound& connection) {
      if (connection.listen_socket().port() == nullptr) connection.Drain();
    });
  }
  for (auto& [key, socket] : opened) {
    sockets_.emplace(key,
                     std::make_shared<ActiveSocket>(*this, key, table.at(key), std::move(socket)));
  }
}

void Worker::OnAccepted(const routing::SocketKey& key, io::Fd socket, const io::Address& peer) {
  budget_.NoteConnections(1);
  upstream_.stats().connections_accepted.Add();
  Worker& chosen = balancer_.Assign(index_);
  if (&chosen == this) return Receive(key, std::move(socket), peer, nullptr);
  chosen.Post([&chosen, key, socket = std::move(socket), peer, this]() mutable {
    chosen.Receive(key, std::move(socket), peer, this);
  });
}

void Worker::Receive(const routing::SocketKey& key, io::Fd socket, const io::Address& peer,
                     Worker* sender) {
  if (const auto found = sockets_.find(key); found != sockets_.end()) {
    upstream_.stats().connections.Add();
    auto* const connection = new Inbound(exchange_, found->second);
    connections_.PushBack(*connection);
    return connection->Start(std::move(socket), peer);
  }
  balancer_.Count(index_, -1);
  if (sender == nullptr || upstream_.stopped()) return budget_.NoteConnections(-1);
  // The port is new, and the sender has had the swap that is still on its way here.
  balancer_.Count(sender->index_, 1);
  sender->Post([sender, key, socket = std::move(socket), peer]() mutable {
    sender->Receive(key, std::move(socket), peer, nullptr);
  });
}

// QUIC has the limit to itself, so that it never keeps TCP's clients out. A client that finds no
// room sends its Initial again, or falls back to TCP.
bool Worker::MakeRoomForQuic() {
  if (quic_.workers().connections() < budget_.limit(overload::Resource::kConnections)) return true;
  for (int i = 0; i < kShedSample && !quic_connections_.empty(); ++i) {
    QuicInbound& connection = quic_connections_.front();
    quic_connections_.PushBack(connection);
    if (connection.idle_since() < loop_->now() - kLeastIdleToShed) {
      upstream_.stats().connections_shed.Add();
      connection.Terminate();
      return true;
    }
  }
  upstream_.stats().quic_dropped.Add();
  return false;
}

bool Worker::CloseIdle() {
  if (!CloseRefused() && !CloseIdlest()) return false;
  upstream_.stats().connections_shed.Add();
  return true;
}

bool Worker::CloseRefused() {
  while (!exchange_.refused.empty()) {
    const exchange::Peer& peer = exchange_.refused.PopFront();
    if (peer.requests > 0) continue;
    peer.connection->Close();
    return true;
  }
  return false;
}

// Keeping connections in order of idleness would cost every request. This costs only at the
// limit: it rotates the list, and closes the longest idle connection of a sample.
bool Worker::CloseIdlest() {
  Inbound* idlest = nullptr;
  io::Time since = loop_->now() - kLeastIdleToShed;
  const int64_t count = std::min<int64_t>(upstream_.stats().connections.value(), kShedSearch);
  for (int i = 0; i < count && (idlest == nullptr || i < kShedSample); ++i) {
    Inbound& connection = connections_.front();
    connections_.PushBack(connection);
    if (connection.idle_since() < since) {
      idlest = &connection;
      since = connection.idle_since();
    }
  }
  if (idlest == nullptr) return false;
  idlest->Terminate();
  return true;
}

void Worker::StopAccepting(bool replaced) {
  for (const auto& [key, active] : sockets_) active->StopAccepting(replaced);
}

void Worker::Drain(absl::AnyInvocable<void()> done) {
  if (connections_.empty() && quic_connections_.empty()) return done();
  drained_ = std::move(done);
  connections_.ForEach([](Inbound& connection) { connection.Drain(); });
  quic_connections_.ForEach([](QuicInbound& connection) { connection.Drain(); });
}

void Worker::OnConnectionClosed(io::Transport transport) {
  if (transport == io::Transport::kTcp) {
    budget_.NoteConnections(-1);
    balancer_.Count(index_, -1);
    upstream_.stats().connections.Add(-1);
  }
  if (drained_ && connections_.empty() && quic_connections_.empty()) {
    std::exchange(drained_, nullptr)();
  }
}

void Worker::Close() {
  while (!quic_connections_.empty()) quic_connections_.front().Terminate();
  for (const auto& [key, active] : std::exchange(sockets_, {})) active->Retire();
  while (!connections_.empty()) connections_.front().Terminate();
  exchange_.access_log.Flush();
  directory_.Clear();
  upstream_.Stop();
}

}  // namespace cuttle::proxy
