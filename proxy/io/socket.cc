#include "proxy/io/socket.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "proxy/io/socket_options.h"

namespace cuttle::io {
namespace {

// Accepted sockets inherit these options from the listening one, which saves the calls.
Fd Open(const Address& address, Transport transport) {
  const int type = transport == Transport::kTcp ? SOCK_STREAM : SOCK_DGRAM;
  Fd fd(socket(address.is_v4() ? AF_INET : AF_INET6, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (fd.valid() && transport == Transport::kTcp) SetOption(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  return fd;
}

absl::Status ListenError(const Address& address, int error) {
  const std::string message = absl::StrCat("cannot listen on ", address.ToString(), ": ",
                                           std::generic_category().message(error));
  if (error == EADDRNOTAVAIL || error == EAFNOSUPPORT) return absl::NotFoundError(message);
  return absl::UnavailableError(message);
}

absl::StatusOr<Fd> Bind(const Address& address, Transport transport, Sharing sharing) {
  Fd fd = Open(address, transport);
  if (!fd.valid()) {
    if (errno == EAFNOSUPPORT && address.is_unspecified() && !address.is_v4()) {
      return Bind(Address(std::array<uint8_t, 4>{}, address.port()), transport, sharing);
    }
    return ListenError(address, errno);
  }
  if (sharing == Sharing::kShared) SetOption(fd, SOL_SOCKET, SO_REUSEPORT, 1);
  if (!address.is_v4()) SetOption(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (transport == Transport::kTcp) {
    SetOption(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    SetKeepAlive(fd, kClientKeepAlive);
  } else if (address.is_v4()) {
    // A reply must come from the address that the datagram was sent to.
    SetOption(fd, IPPROTO_IP, IP_PKTINFO, 1);
  } else {
    SetOption(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
    SetOption(fd, IPPROTO_IPV6, IPV6_RECVHOPLIMIT, 1);
  }
  // An IPv6 socket takes IPv4 datagrams too.
  if (transport == Transport::kUdp) SetOption(fd, IPPROTO_IP, IP_RECVTTL, 1);

  const SocketAddress local = address.ToSocketAddress();
  if (bind(fd.get(), &local.any, local.size) != 0) return ListenError(address, errno);
  return fd;
}

}  // namespace

absl::StatusOr<Fd> Listen(const Address& address, Transport transport, Sharing sharing) {
  // The kernel caps it at net.core.somaxconn.
  constexpr int kBacklog = 65535;
  absl::StatusOr<Fd> fd = Bind(address, transport, sharing);
  if (fd.ok() && transport == Transport::kTcp && listen(fd->get(), kBacklog) != 0) {
    return ListenError(address, errno);
  }
  return fd;
}

absl::Status CheckFree(const Address& address, Transport transport) {
  return Bind(address, transport, Sharing::kAlone).status();
}

Fd Dial(const Address& address, Transport transport, int ttl) {
  Fd fd = Open(address, transport);
  if (fd.valid() && transport == Transport::kTcp) SetKeepAlive(fd, kBackendKeepAlive);
  if (fd.valid() && ttl != 0) {
    address.is_v4() ? SetOption(fd, IPPROTO_IP, IP_TTL, ttl)
                    : SetOption(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS, ttl);
  }
  const SocketAddress remote = address.ToSocketAddress();
  if (fd.valid() && connect(fd.get(), &remote.any, remote.size) != 0 && errno != EINPROGRESS) {
    const int error = errno;
    fd = Fd();
    errno = error;
  }
  return fd;
}

// TCP has no multicast, and Linux keeps the value in that option's place.
int ReceivedTtl(const Fd& socket) {
  const bool v4 = LocalAddress(socket).is_v4();
  int ttl = 0;
  socklen_t size = sizeof ttl;
  getsockopt(socket.get(), v4 ? int{IPPROTO_IP} : int{IPPROTO_IPV6},
             v4 ? IP_MULTICAST_TTL : IPV6_MULTICAST_HOPS, &ttl, &size);
  return ttl;
}

bool HasInput(const Fd& socket) {
  int size = 0;
  return ioctl(socket.get(), FIONREAD, &size) != 0 || size > 0;
}

size_t QueuedBytes(const Fd& socket) {
  int input = 0;
  int output = 0;
  ioctl(socket.get(), FIONREAD, &input);
  ioctl(socket.get(), TIOCOUTQ, &output);
  return static_cast<size_t>(input) + output;
}

Hangup CheckHangup(const Fd& socket) {
  pollfd events = {.fd = socket.get(), .events = POLLRDHUP};
  if (poll(&events, 1, 0) != 1) return Hangup::kNone;
  return (events.revents & POLLERR) != 0 ? Hangup::kReset : Hangup::kEnded;
}

Address LocalAddress(const Fd& socket) {
  SocketAddress address;
  getsockname(socket.get(), &address.any, &address.size);
  return Address(address.any);
}

bool HasRoute(const Address& address) {
  return Dial(address, Transport::kUdp).valid() || IsOutOfResources(errno);
}

bool IsOutOfResources(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

}  // namespace cuttle::io
