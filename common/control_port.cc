#include "common/control_port.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/backoff.h"

namespace cuttle {
namespace {

std::mutex open_ports_mutex;
absl::NoDestructor<handover::Sockets> open_ports;

// The port lies at the same place in both families.
in_port_t& PortOf(sockaddr& address) { return reinterpret_cast<sockaddr_in&>(address).sin_port; }

int BoundPort(int fd) {
  sockaddr_in6 local{};
  socklen_t size = sizeof(local);
  PCHECK(getsockname(fd, reinterpret_cast<sockaddr*>(&local), &size) == 0);
  return ntohs(local.sin6_port);
}

// Returns -1 and sets errno on failure.
int ListenAt(const addrinfo& address) {
  const int fd = socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return -1;
  const auto set = [fd](int level, int option, int value) {
    setsockopt(fd, level, option, &value, sizeof(value));
  };
  set(SOL_SOCKET, SO_REUSEADDR, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // Otherwise a client that reads nothing holds megabytes in the kernel.
  set(IPPROTO_TCP, TCP_NOTSENT_LOWAT, 128 << 10);
  if (address.ai_family == AF_INET6) set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  // The kernel caps it at net.core.somaxconn.
  constexpr int kBacklog = 65535;
  if (bind(fd, address.ai_addr, address.ai_addrlen) == 0 && listen(fd, kBacklog) == 0) return fd;
  const int error = errno;
  close(fd);
  errno = error;
  return -1;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ControlPort>> ControlPort::Open(std::string_view role,
                                                               const std::string& address) {
  const std::string name = absl::StrCat(role, "/", address);
  std::unique_ptr<ControlPort> port(new ControlPort);
  port->sockets_ = handover::Take(name);
  if (port->sockets_.empty()) {
    ABSL_RETURN_IF_ERROR(port->Listen(address));
  }
  port->number_ = BoundPort(port->sockets_.front());
  const std::scoped_lock lock(open_ports_mutex);
  for (const int fd : port->sockets_) open_ports->emplace(name, fd);
  return port;
}

absl::Status ControlPort::Listen(const std::string& address) {
  const std::string what = absl::StrCat("cannot listen on ", address);
  const size_t colon = address.rfind(':');
  const std::string service = address.substr(colon + 1);
  std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  if (host.empty()) host = "::";
  // Without AI_ADDRCONFIG, which refuses loopback of a family in which the machine has no other
  // address: 127.0.0.1 in an IPv6 pod.
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), service.c_str(), &hints, &found)) {
    return absl::InvalidArgumentError(absl::StrCat(what, ": ", gai_strerror(code)));
  }
  const absl::Cleanup freer = [found] { freeaddrinfo(found); };

  int error = 0;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    if (!sockets_.empty()) PortOf(*each->ai_addr) = htons(BoundPort(sockets_.front()));
    if (const int fd = ListenAt(*each); fd >= 0) {
      sockets_.push_back(fd);
    } else {
      error = errno;
    }
  }
  if (!sockets_.empty()) return absl::OkStatus();
  if (host == "::" && error == EAFNOSUPPORT) return Listen("0.0.0.0:" + service);
  return absl::UnavailableError(absl::StrCat(what, ": ", std::generic_category().message(error)));
}

ControlPort::~ControlPort() {
  const std::scoped_lock lock(open_ports_mutex);
  for (const int fd : sockets_) {
    std::erase_if(*open_ports, [fd](const auto& entry) { return entry.second == fd; });
    close(fd);
  }
}

handover::Sockets ControlPort::All() {
  const std::scoped_lock lock(open_ports_mutex);
  return *open_ports;
}

void ControlPort::ReleaseAll() {
  // Other threads may still use the numbers, so those must not become free.
  for (const auto& [name, fd] : All()) dup3(handover::HandedOverEvent(), fd, O_CLOEXEC);
}

int ControlPort::Duplicate() const {
  const int fd = fcntl(sockets_.front(), F_DUPFD_CLOEXEC, 0);
  PCHECK(fd >= 0);
  return fd;
}

void ControlPort::Accept(const std::stop_token& stop,
                         const std::function<void(int fd)>& take) const {
  const int stopped = eventfd(0, EFD_CLOEXEC);
  PCHECK(stopped >= 0);
  const absl::Cleanup closer = [stopped] { close(stopped); };
  const std::stop_callback wake(stop, [stopped] { eventfd_write(stopped, 1); });

  std::array<pollfd, 2> before = {{{stopped, POLLIN}, {handover::TookOverEvent(), POLLIN}}};
  while (poll(before.data(), before.size(), -1) < 0) PCHECK(errno == EINTR);

  std::vector<pollfd> watched = {{stopped, POLLIN}, {handover::HandedOverEvent(), POLLIN}};
  for (const int fd : sockets_) watched.push_back({fd, POLLIN});
  while (true) {
    poll(watched.data(), watched.size(), -1);
    if (stop.stop_requested() || watched[1].revents != 0) return;
    for (const int fd : sockets_) {
      if (const int accepted = accept4(fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
          accepted >= 0) {
        take(accepted);
      } else if (errno != EAGAIN && errno != ECONNABORTED) {
        // Out of descriptors, and the socket stays readable.
        SleepFor(std::chrono::milliseconds(100), stop);
      }
    }
  }
}

}  // namespace cuttle
