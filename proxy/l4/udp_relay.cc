#include "proxy/l4/udp_relay.h"

#include <algorithm>
#include <cerrno>
#include <string>

#include "proxy/io/datagram.h"
#include "proxy/l4/loop_detection.h"
#include "proxy/upstream/lease.h"

namespace cuttle::l4 {
namespace {

// Datagrams from one socket, before others get their turn.
constexpr int kBatch = 32;

}  // namespace

class UdpRelay::Session final : public io::Linked<Session>,
                                public io::Disposable,
                                public overload::Holder {
 public:
  Session(UdpRelay& relay, const io::ReturnPath& path, const routing::Route& route,
          std::shared_ptr<upstream::Balancer> balancer, uint32_t host, int ttl)
      : relay_(relay),
        path_(path),
        route_(route.source),
        tenant_(route.tenant()),
        lease_(std::move(balancer), host, KeyOf(path).first),
        socket_(io::Dial(lease_.host().address, io::Transport::kUdp, ttl)),
        version_(relay.version_),
        timer_(relay.context_.loop(), [this] { relay_.Close(*this); }) {
    if (!valid()) return;
    readable_.Start<&Session::OnReadable>(relay.context_.loop(), socket_.get(),
                                          io::Watch::For::kReading, this);
  }

  [[nodiscard]] bool valid() const { return socket_.valid(); }
  [[nodiscard]] Key key() const { return KeyOf(path_); }

  // Whether `rule` would still send anyone to its endpoint.
  bool Fits(const routing::Rule& rule) {
    if (std::exchange(version_, relay_.version_) == relay_.version_) return true;
    return std::ranges::any_of(rule.backends, [this](const routing::Backend& backend) {
      return backend.weight > 0 && backend.cluster &&
             backend.cluster->HasUsable(relay_.context_, lease_.host().id);
    });
  }

  void Send(std::string_view data) {
    NoteActivity();
    if (send(socket_.get(), data.data(), data.size(), 0) < 0) OnError();
  }

  void Stop() {
    Linked<Session>::Unlink();
    Linked<Holder>::Unlink();
    readable_.Stop();
    timer_.Cancel();
    socket_ = io::Fd();
  }

 private:
  [[nodiscard]] overload::Holding holding() const override {
    return {.user = {key().first, route_, tenant_},
            .bytes = sizeof(*this),
            .backend_socket = true,
            .last_active = last_active_};
  }

  void Shed() override { relay_.Close(*this); }

  void OnReadable() {
    const std::span<char> scratch = relay_.context_.loop().scratch();
    for (int i = 0; i < kBatch; ++i) {
      const ssize_t size = recv(socket_.get(), scratch.data(), scratch.size(), 0);
      if (size < 0) return OnError();
      NoteActivity();
      lease_.Connected();
      lease_.Answered();
      io::SendDatagram(relay_.socket_, {scratch.data(), static_cast<size_t>(size)}, path_);
    }
  }

  // If nobody listens there, the client's next datagram gets a new choice.
  void OnError() {
    if (errno != ECONNREFUSED && errno != EHOSTUNREACH) return;
    lease_.Unreachable();
    relay_.Close(*this);
  }

  void NoteActivity() {
    last_active_ = relay_.context_.loop().now();
    relay_.by_activity_.PushBack(*this);
    timer_.SetIn(relay_.port_->least_specific->timeouts.idle);
  }

  UdpRelay& relay_;
  const io::ReturnPath path_;
  const std::string route_;
  const std::string tenant_;
  io::Time last_active_;
  upstream::Lease lease_;
  io::Fd socket_;
  uint64_t version_;
  io::Watch readable_;
  io::Timer timer_;
};

UdpRelay::Key UdpRelay::KeyOf(const io::ReturnPath& path) {
  return {io::Address(path.peer.any), path.local};
}

UdpRelay::UdpRelay(upstream::Context& context, overload::Manager& overload, io::Fd socket)
    : context_(context), overload_(overload), socket_(std::move(socket)) {
  // The socket may have served QUIC until now.
  io::SetDontFragment(socket_, false);
  readable_.Start<&UdpRelay::OnReadable>(context_.loop(), socket_.get(), io::Watch::For::kReading,
                                         this);
}

UdpRelay::~UdpRelay() {
  while (!by_activity_.empty()) Close(by_activity_.front());
}

void UdpRelay::OnReadable() {
  const routing::Rule* const rule = port_->Find("")->FindRule("");
  for (int i = 0; i < kBatch; ++i) {
    const auto datagram = io::ReceiveDatagram(socket_, context_.loop().scratch());
    if (!datagram) return;
    if (Session* const session = rule == nullptr ? nullptr : SessionFor(*datagram, *rule))
      session->Send(datagram->data);
  }
}

UdpRelay::Session* UdpRelay::SessionFor(const io::Datagram& datagram, const routing::Rule& rule) {
  const Key key = KeyOf(datagram.path);
  if (const auto found = sessions_.find(key); found != sessions_.end()) {
    if (found->second->Fits(rule)) return found->second.get();
    Close(*found->second);
  }
  const std::optional<int> ttl = OnwardTtl(datagram.ttl);
  if (!ttl) return nullptr;
  const routing::Backend* const backend = rule.PickBackend(context_.Random());
  if (backend == nullptr || backend->cluster == nullptr) return nullptr;
  const std::shared_ptr<upstream::Balancer>& balancer = backend->cluster->BalancerFor(context_);
  const std::optional<uint32_t> host =
      balancer ? balancer->Pick({.client = key.first}) : std::nullopt;
  const routing::Route& route = *rule.route;
  const auto user = [&] { return overload::User{key.first, route.source, route.tenant()}; };
  if (!host || !overload_.Admit(user)) return nullptr;

  while (sessions_.size() >= port_->least_specific->max_udp_sessions) Close(by_activity_.front());
  auto session = std::make_unique<Session>(*this, datagram.path, route, balancer, *host, *ttl);
  if (!session->valid()) {
    // Frees a descriptor for the client's next try.
    if (io::IsOutOfResources(errno) && !by_activity_.empty()) Close(by_activity_.front());
    return nullptr;
  }
  overload_.Add(*session);
  context_.stats().udp_sessions.Add();
  return (sessions_[key] = std::move(session)).get();
}

void UdpRelay::Close(Session& session) {
  session.Stop();
  context_.loop().Dispose(sessions_.extract(session.key()).mapped().release());
  context_.stats().udp_sessions.Add(-1);
}

}  // namespace cuttle::l4
