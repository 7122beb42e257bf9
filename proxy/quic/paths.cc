#include "proxy/quic/paths.h"

#include <array>
#include <cstring>

namespace cuttle::quic {
namespace {

// Values of quiche_path_stats::validation_state.
constexpr ssize_t kFailed = -1;
constexpr ssize_t kReachable = 2;
constexpr ssize_t kValidated = 3;

// Room for a packet with a challenge or a ping, and an acknowledgement.
constexpr size_t kProbeBytes = 64;

const sockaddr* AsAddress(const sockaddr_storage& storage) {
  return reinterpret_cast<const sockaddr*>(&storage);
}

// Whether the anti-amplification limit is used up. Only a reachable path can have gone past it.
bool IsSpent(const quiche_path_stats& path) {
  const uint64_t limit = 3 * path.recv_bytes;
  return path.sent_bytes <= limit && limit - path.sent_bytes < kProbeBytes;
}

}  // namespace

io::ReturnPath PathOf(const sockaddr_storage& local, const sockaddr_storage& peer, socklen_t size) {
  io::ReturnPath path{.local = io::Address(*AsAddress(local)).WithPort(0)};
  std::memcpy(&path.peer.v6, &peer, size);
  path.peer.size = size;
  return path;
}

std::optional<io::ReturnPath> Paths::Follow(quiche_conn* connection, io::Time now) {
  std::optional<io::ReturnPath> moved;
  while (quiche_path_event* const event = quiche_conn_path_event_next(connection)) {
    const enum quiche_path_event_type type = quiche_path_event_type(event);
    if (type == QUICHE_PATH_EVENT_NEW) {
      ++count_;
      validating_ = true;
      challenged_ = now;
    } else if (type == QUICHE_PATH_EVENT_FAILED_VALIDATION) {
      any_failed_ = true;
    } else if (type == QUICHE_PATH_EVENT_PEER_MIGRATED) {
      sockaddr_storage local;
      sockaddr_storage peer;
      socklen_t local_size = 0;
      socklen_t peer_size = 0;
      quiche_path_event_peer_migrated(event, &local, &local_size, &peer, &peer_size);
      moved = PathOf(local, peer, peer_size);
    }
    quiche_path_event_free(event);
  }
  if (validating_) RepeatChallenge(connection, now);
  return moved;
}

// quiche repeats a lost challenge only on a timeout, and may give the path up at the first one.
// A challenge that it cannot send would hold up every other path.
void Paths::RepeatChallenge(quiche_conn* connection, io::Time now) {
  quiche_path_stats newest;
  validating_ = quiche_conn_path_stats(connection, count_ - 1, &newest) == 0 &&
                newest.validation_state != kValidated;
  if (!validating_ || IsSpent(newest)) return;
  const bool overdue = now - challenged_ > 4 * std::chrono::nanoseconds(newest.rtt);
  if (newest.validation_state != kFailed && !(newest.active && overdue)) return;
  challenged_ = now;
  uint64_t sequence = 0;
  quiche_conn_probe_path(connection, AsAddress(newest.local_addr), newest.local_addr_len,
                         AsAddress(newest.peer_addr), newest.peer_addr_len, &sequence);
}

// quiche resends what was lost on a path only when a later packet of that same path is
// acknowledged. So the probe that it makes for the old address is sent to the new one. That is
// never done for an unproven address, whose challenge must reach nobody else.
void Paths::RecoverAbandoned(quiche_conn* connection, const io::Fd& socket) const {
  quiche_path_stats path;
  std::optional<io::ReturnPath> active;
  for (size_t i = 0; !active && quiche_conn_path_stats(connection, i, &path) == 0; ++i) {
    if (path.active) active = PathOf(path.local_addr, path.peer_addr, path.peer_addr_len);
  }
  for (size_t i = 0; active && i < count_; ++i) {
    if (quiche_conn_path_stats(connection, i, &path) != 0 || path.active ||
        path.validation_state < kReachable) {
      continue;
    }
    std::array<char, 2 * kProbeBytes> packet;
    quiche_send_info info;
    const ssize_t size =
        quiche_conn_send_on_path(connection, reinterpret_cast<uint8_t*>(packet.data()),
                                 packet.size(), AsAddress(path.local_addr), path.local_addr_len,
                                 AsAddress(path.peer_addr), path.peer_addr_len, &info);
    if (size > 0) io::SendDatagram(socket, {packet.data(), static_cast<size_t>(size)}, *active);
  }
}

}  // namespace cuttle::quic
