#include "proxy/io/pipe.h"

#include <fcntl.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <utility>

#include "absl/log/check.h"

namespace cuttle::io {
namespace {

// The most that Linux gives a process without privileges, by default.
constexpr int kCapacity = 1 << 20;

// What a socket would take without blocking, less a share for the kernel's own bookkeeping.
int64_t RoomIn(const Fd& socket) {
  std::array<uint32_t, SK_MEMINFO_VARS> memory = {};
  socklen_t size = sizeof memory;
  getsockopt(socket.get(), SOL_SOCKET, SO_MEMINFO, memory.data(), &size);
  const int64_t free = int64_t{memory[SK_MEMINFO_SNDBUF]} - memory[SK_MEMINFO_WMEM_QUEUED];
  static const int64_t most_unsent = [] {
    int64_t setting = 0;
    return std::ifstream("/proc/sys/net/ipv4/tcp_notsent_lowat") >> setting && setting > 0
               ? setting
               : kCapacity;
  }();
  return std::min(free / 8 * 7, most_unsent);
}

ssize_t Splice(const Fd& from, const Fd& to, size_t size) {
  return splice(from.get(), nullptr, to.get(), nullptr, size, SPLICE_F_NONBLOCK);
}

}  // namespace

bool Pipe::Open() {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) != 0) return false;
  read_end_ = Fd(ends[0]);
  write_end_ = Fd(ends[1]);
  // A smaller one works too, with more calls.
  fcntl(write_end_.get(), F_SETPIPE_SZ, kCapacity);
  return true;
}

Pipe::Moved Pipe::Move(const Fd& from, const Fd& to, uint64_t most, Buffer& queued) {
  if (most < kBulkSize) return {};
  // A socket that is nearly full must get a plain write, which finds it so and waits for room.
  const int64_t room = RoomIn(to) - static_cast<int64_t>(queued.size());
  if (std::cmp_less(room, kBulkSize) || (!write_end_.valid() && !Open())) return {};

  const ssize_t received = Splice(from, write_end_, std::min<uint64_t>(most, room));
  if (received <= 0) {
    // A sandbox may refuse the call itself.
    const bool refused = errno == ENOSYS || errno == EPERM || errno == EINVAL;
    return {.broken = received < 0 && errno != EAGAIN && errno != EINTR && !refused};
  }
  size_t sent = 0;
  if (!queued.empty()) {
    sent = std::max<ssize_t>(SendSome(to, queued.view(), MSG_MORE), 0);
    queued.Consume(sent);
  }
  const ssize_t passed = queued.empty() ? std::max<ssize_t>(Splice(read_end_, to, received), 0) : 0;
  if (const ssize_t rest = received - passed; rest > 0) {
    PCHECK(read(read_end_.get(), queued.Reserve(rest), rest) == rest);
    queued.Commit(rest);
  }
  return {.received = static_cast<size_t>(received), .sent = sent + passed};
}

}  // namespace cuttle::io
