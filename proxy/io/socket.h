#pragma once

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "proxy/io/address.h"
#include "proxy/io/usage.h"

namespace cuttle::io {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {
    if (valid()) NoteDescriptors(1);
  }
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (!valid()) return;
    close(fd_);
    NoteDescriptors(-1);
  }

  [[nodiscard]] bool valid() const { return fd_ >= 0; }
  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_ = -1;
};

// recv and send. Once a process has two threads, the C library's spend two atomic operations on
// thread cancellation, which nothing here uses.
inline ssize_t ReceiveSome(const Fd& socket, std::span<char> room) {
  return syscall(SYS_recvfrom, socket.get(), room.data(), room.size(), 0, nullptr, nullptr);
}
inline ssize_t SendSome(const Fd& socket, std::string_view bytes, int flags) {
  return syscall(SYS_sendto, socket.get(), bytes.data(), bytes.size(), flags | MSG_NOSIGNAL,
                 nullptr, 0);
}

// Whether bytes wait to be read.
bool HasInput(const Fd& socket);

// What the kernel holds for a socket: bytes to be read, and bytes that are not yet acknowledged.
size_t QueuedBytes(const Fd& socket);

// Whether the peer has ended its output or reset the connection. Unlike a read, this sees past
// input that is still waiting.
enum class Hangup : uint8_t { kNone, kEnded, kReset };
Hangup CheckHangup(const Fd& socket);

enum class Transport : uint8_t { kTcp, kUdp };

// Whether other sockets of ours may bind the same port, each taking a share of its traffic.
enum class Sharing : uint8_t { kAlone, kShared };

// A bound socket, listening if it is TCP. [::] takes both families, or IPv4 where IPv6 is off.
// The error is NotFound if the address is not one of this machine's.
absl::StatusOr<Fd> Listen(const Address& address, Transport transport, Sharing sharing);

// Whether the address could be listened on alone. No client can connect to it meanwhile.
absl::Status CheckFree(const Address& address, Transport transport);

// Begins to connect. On failure the result is not valid, and errno says why. `ttl` is IPv4's TTL or
// IPv6's hop limit, or zero for the system's.
Fd Dial(const Address& address, Transport transport, int ttl = 0);

// The TTL that the handshake of an accepted connection arrived with.
int ReceivedTtl(const Fd& socket);

Address LocalAddress(const Fd& socket);

// Whether this machine has a route to `address`. Sends nothing.
bool HasRoute(const Address& address);

// Whether an errno blames this machine's limits and not the peer.
bool IsOutOfResources(int error);

}  // namespace cuttle::io
