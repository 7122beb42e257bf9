#include "proxy/io/socket_options.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

namespace cuttle::io {

void SetOption(const Fd& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

void SetKeepAlive(const Fd& socket, const KeepAlive& keep_alive) {
  SetOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, static_cast<int>(keep_alive.idle.count()));
  SetOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, static_cast<int>(keep_alive.interval.count()));
  SetOption(socket, IPPROTO_TCP, TCP_KEEPCNT, keep_alive.probes);
  SetOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
}

void SetUserTimeout(const Fd& socket, std::chrono::milliseconds timeout) {
  SetOption(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(timeout.count()));
}

bool HasUnsent(const Fd& socket) {
  int size = 0;
  return ioctl(socket.get(), SIOCOUTQNSD, &size) == 0 && size > 0;
}

}  // namespace cuttle::io
