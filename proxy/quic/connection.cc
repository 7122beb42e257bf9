#include "proxy/quic/connection.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/log/check.h"
#include "common/crates/crates.h"
#include "proxy/io/usage.h"

namespace cuttle::quic {
namespace {

using std::chrono::milliseconds;

// An Ethernet frame less the headers of IPv6 and UDP. Sizes above 1200 are probed for.
constexpr size_t kMaxDatagramBytes = 1452;
constexpr size_t kSafeDatagramBytes = 1200;
constexpr size_t kMaxBatchBytes = 44 * kMaxDatagramBytes;
constexpr size_t kMaxBatchCount = 64;
constexpr size_t kMaxAmplification = 3;

// A paused stream keeps its part of the connection's window, so that is many streams' worth.
// quiche widens it only while less than half is unread.
constexpr uint64_t kLargeStreamWindow = 256 << 10;
constexpr uint64_t kSmallStreamWindow = 16 << 10;
constexpr uint64_t kStreamsPerConnectionWindow = 48;
// The control stream, QPACK's two, and some for extensions.
constexpr uint64_t kMaxOneWayStreams = 8;

constexpr size_t kMaxOwnIds = 8;

// For BoringSSL, whose allocations are not counted, and for the objects around a connection.
constexpr size_t kFixedBytes = 16 << 10;

// NATs forget a quiet UDP flow after as little as 30 s.
constexpr milliseconds kLongestPingInterval(15'000);
constexpr milliseconds kShortestPingInterval(100);

quiche_config* ThreadConfig() {
  thread_local const std::unique_ptr<quiche_config, void (*)(quiche_config*)> config = [] {
    quiche_config* const made = quiche_config_new(QUICHE_PROTOCOL_VERSION);
    CHECK(made != nullptr);
    quiche_config_grease(made, false);
    // The loop's timers are too coarse for it.
    quiche_config_enable_pacing(made, false);
    quiche_config_discover_pmtu(made, true);
    quiche_config_set_max_recv_udp_payload_size(made, kMaxDatagramBytes);
    quiche_config_set_max_send_udp_payload_size(made, kMaxDatagramBytes);
    quiche_config_set_initial_max_streams_bidi(made, kMaxStreams);
    quiche_config_set_initial_max_streams_uni(made, kMaxOneWayStreams);
    quiche_config_set_initial_max_stream_data_uni(made, kSmallStreamWindow);
    quiche_config_set_active_connection_id_limit(made, kMaxPaths);
    quiche_config_set_use_initial_max_data_as_flow_control_win(made, true);
    return std::unique_ptr<quiche_config, void (*)(quiche_config*)>(made, quiche_config_free);
  }();
  return config.get();
}

// Valid until this thread next calls it.
const quiche_config* ConfigFor(const ConnectionId& id, io::Duration idle_timeout) {
  quiche_config* const config = ThreadConfig();
  const uint64_t window = io::MemoryIsShort() ? kSmallStreamWindow : kLargeStreamWindow;
  quiche_config_set_initial_max_stream_data_bidi_remote(config, window);
  quiche_config_set_max_stream_window(config, window);
  quiche_config_set_initial_max_data(config, window * kStreamsPerConnectionWindow);
  quiche_config_set_max_connection_window(config, window * kStreamsPerConnectionWindow);
  quiche_config_set_max_idle_timeout(config, std::chrono::ceil<milliseconds>(idle_timeout).count());
  quiche_config_set_stateless_reset_token(config, ResetTokenFor(id).data());
  return config;
}

}  // namespace

// Charges the connection with what quiche allocates, and frees, while it lives. It does not nest.
class Connection::Meter {
 public:
  explicit Meter(Connection& connection) : connection_(connection) {}
  ~Meter() {
    const ptrdiff_t change =
        std::max(cuttle_crates_allocated() - before_, -static_cast<ptrdiff_t>(connection_.held_));
    connection_.held_ += change;
    io::NoteHeld(change);
  }

 private:
  Connection& connection_;
  const ptrdiff_t before_ = cuttle_crates_allocated();
};

Connection::Connection(Dispatcher& dispatcher, tls::QuicHandshake::Chooser choose, Handler& handler)
    : dispatcher_(dispatcher),
      handler_(handler),
      tls_(std::move(choose)),
      held_(kFixedBytes),
      timer_(loop(), [this] { OnTimer(); }),
      ping_timer_(loop(), [this] {
        ping_due_ = keep_alive_;
        FlushSoon();
      }) {
  io::NoteHeld(kFixedBytes);
}

Connection::~Connection() {
  if (connection_ != nullptr) quiche_conn_free(connection_);
  io::NoteHeld(-static_cast<ptrdiff_t>(held_));
}

void Connection::Start(const Initial& initial, io::Duration idle_timeout) {
  socket_ = &initial.socket;
  listener_ = initial.socket.address();
  path_ = initial.datagram.path;
  destination_ = initial.destination;
  first_id_.assign(initial.id.begin(), initial.id.end());
  ping_interval_ = idle_timeout / 3;
  if (initial.original_id.empty()) allowance_ = 0;
  dispatcher_.Add(*this);

  const ConnectionId id = EncodeId(destination_, ids_issued_++);
  ids_.push_back(id);
  const quiche_config* const config = ConfigFor(id, idle_timeout);
  const io::SocketAddress to = local().ToSocketAddress();
  {
    const Meter meter(*this);
    connection_ = quiche_conn_new_with_tls(
        id.data(), id.size(), initial.original_id.data(), initial.original_id.size(), &to.any,
        to.size, &path_.peer.any, path_.peer.size, config, tls_.ssl(), /*is_server=*/true);
  }
  if (connection_ == nullptr) return Finish();
  Receive(initial.datagram);
}

void Connection::Receive(const io::Datagram& datagram) {
  const Meter meter(*this);
  if (allowance_) *allowance_ += kMaxAmplification * datagram.data.size();
  io::SocketAddress from = datagram.path.peer;
  io::SocketAddress to = datagram.path.local.WithPort(listener_.port()).ToSocketAddress();
  const quiche_recv_info info = {&from.any, from.size, &to.any, to.size};
  // If that fails, quiche closes the connection.
  quiche_conn_recv(connection_, reinterpret_cast<uint8_t*>(const_cast<char*>(datagram.data.data())),
                   datagram.data.size(), &info);
  ForgetRetiredIds();
  if (paths_.any_failed()) Send();
  FlushSoon();
}

void Connection::Run() {
  const Meter meter(*this);
  if (!established_ && quiche_conn_is_established(connection_)) {
    established_ = true;
    tls_.OnFinished();
    dispatcher_.OnHandshakeEnded(*this);
    quiche_transport_params peer = {};
    quiche_conn_peer_transport_params(connection_, &peer);
    if (peer.peer_max_idle_timeout != 0) {
      const uint64_t third = std::min<uint64_t>(peer.peer_max_idle_timeout / 3, INT32_MAX);
      ping_interval_ = std::min<io::Duration>(ping_interval_, milliseconds(third));
    }
    ping_interval_ =
        std::clamp<io::Duration>(ping_interval_, kShortestPingInterval, kLongestPingInterval);
    handler_.OnEstablished();
  }
  if (established_ && !closed_) {
    IssueIds();
    FollowPath();
  }
  if (established_ && !closed_) handler_.OnFlush();
  if (closed_) return;
  if (std::exchange(ping_due_, false)) quiche_conn_send_ack_eliciting(connection_);
  Send();
  // The IDs of a connection that has gone are still known for ours, so nothing need be kept.
  if (quiche_conn_is_closed(connection_) || quiche_conn_is_draining(connection_)) return Finish();
  ArmTimers();
}

void Connection::ForgetRetiredIds() {
  if (quiche_conn_retired_scids(connection_) == 0) return;
  quiche_connection_id_iter* const retired = quiche_conn_retired_scid_iter(connection_);
  const uint8_t* bytes = nullptr;
  size_t size = 0;
  while (quiche_connection_id_iter_next(retired, &bytes, &size)) {
    absl::erase_if(ids_, [&](const ConnectionId& id) {
      return std::ranges::equal(id, std::span(bytes, size));
    });
  }
  quiche_connection_id_iter_free(retired);
}

bool Connection::answers_to(std::span<const uint8_t> id) const {
  return std::ranges::any_of(ids_,
                             [id](const ConnectionId& own) { return std::ranges::equal(own, id); });
}

// A client needs an unused ID to move to another address.
void Connection::IssueIds() {
  while (quiche_conn_scids_left(connection_) > 0 &&
         quiche_conn_active_scids(connection_) < kMaxOwnIds) {
    const ConnectionId id = EncodeId(destination_, ids_issued_++);
    uint64_t sequence = 0;
    if (quiche_conn_new_scid(connection_, id.data(), id.size(), ResetTokenFor(id).data(),
                             /*retire_if_needed=*/false, &sequence) != 0) {
      return;
    }
    ids_.push_back(id);
  }
}

void Connection::FollowPath() {
  if (const std::optional<io::ReturnPath> moved = paths_.Follow(connection_, loop().now())) {
    path_ = *moved;
    handler_.OnMigrated();
  }
}

// A batch is datagrams of one size for one path, of which the last may be shorter.
void Connection::Send() {
  std::array<char, kMaxBatchBytes> batch;
  // quiche probes only the first path for its MTU, and assumes the largest for any other.
  const size_t mtu = paths_.count() > 1 ? kSafeDatagramBytes : kMaxDatagramBytes;
  io::ReturnPath batch_path;
  size_t used = 0;
  size_t each = 0;
  const auto flush = [&] {
    io::SendDatagrams(socket_->fd(), {batch.data(), used}, each, batch_path);
    used = 0;
  };
  while (true) {
    quiche_send_info info;
    char* const packet = &batch[used];
    const size_t room = std::min(mtu, allowance_.value_or(mtu));
    const ssize_t written =
        quiche_conn_send(connection_, reinterpret_cast<uint8_t*>(packet), room, &info);
    if (written <= 0) break;
    const auto size = static_cast<size_t>(written);
    if (allowance_) *allowance_ -= size;
    const io::ReturnPath path = PathOf(info.from, info.to, info.to_len);
    if (used > 0 && (size > each || path != batch_path)) {
      flush();
      std::memmove(batch.data(), packet, size);
    }
    if (used == 0) {
      each = size;
      batch_path = path;
    }
    used += size;
    if (size < each || used == kMaxBatchCount * each || used + kMaxDatagramBytes > batch.size()) {
      flush();
    }
  }
  if (used > 0) flush();
}

void Connection::ArmTimers() {
  const uint64_t wait = quiche_conn_timeout_as_nanos(connection_);
  // That counts from the present, and the loop's time is that of the pass's start.
  timer_.Set(wait > INT64_MAX / 2 ? io::kNever : io::Clock::now() + std::chrono::nanoseconds(wait));
  keep_alive_ ? ping_timer_.SetIn(ping_interval_) : ping_timer_.Cancel();
}

void Connection::OnTimer() {
  const Meter meter(*this);
  quiche_conn_on_timeout(connection_);
  FlushSoon();
  if (paths_.count() == 1) return;
  FollowPath();
  if (closed_) return;
  Send();
  paths_.RecoverAbandoned(connection_, socket_->fd());
}

void Connection::MoveToOwnSocket() {
  io::Fd socket = established_ ? io::OpenPath(path_, listener_.port()) : io::Fd();
  if (!socket.valid()) return Close(kNoError);
  own_socket_ = std::make_unique<Socket>(dispatcher_, listener_, std::move(socket), nullptr);
  socket_ = own_socket_.get();
}

void Connection::Close(uint64_t code) {
  if (closed_) return;
  // Such as a GOAWAY. Afterwards quiche sends nothing but the close.
  if (established_) Send();
  quiche_conn_close(connection_, /*app=*/true, code, reinterpret_cast<const uint8_t*>(""), 0);
  Send();
  Finish();
}

void Connection::Finish() {
  closed_ = true;
  io::Task::Unlink();
  timer_.Cancel();
  ping_timer_.Cancel();
  dispatcher_.Remove(*this);
  handler_.OnClosed();
}

}  // namespace cuttle::quic
