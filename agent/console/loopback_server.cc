#include "agent/console/loopback_server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "event2/event.h"
#include "event2/http.h"

namespace cuttle::console {
namespace {

constexpr int kMaxHeadBytes = 64 << 10;
constexpr int kMaxBodyBytes = 1 << 20;

// evhttp_bind_socket resolves with AI_ADDRCONFIG, and so refuses loopback of a family in which the
// host has no other address: 127.0.0.1 in an IPv6 pod.
absl::StatusOr<int> Listen(const std::string& ip, uint16_t port) {
  const std::string what = absl::StrCat("cannot listen on port ", port, " of ", ip);
  const addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* address = nullptr;
  if (const int code = getaddrinfo(ip.c_str(), absl::StrCat(port).c_str(), &hints, &address)) {
    return absl::InvalidArgumentError(absl::StrCat(what, ": ", gai_strerror(code)));
  }
  const absl::Cleanup freer = [address] { freeaddrinfo(address); };
  const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return absl::ErrnoToStatus(errno, what);
  const int on = 1;
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0) return fd;
  const int error = errno;
  close(fd);
  return absl::ErrnoToStatus(error, what);
}

}  // namespace

LoopbackServer::LoopbackServer(Handler handler)
    : handler_(std::move(handler)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      base_(event_base_new()),
      http_(evhttp_new(base_)) {
  CHECK(stop_ >= 0 && base_ != nullptr && http_ != nullptr);
}

absl::StatusOr<std::unique_ptr<LoopbackServer>> LoopbackServer::Start(const std::string& ip,
                                                                      uint16_t port,
                                                                      Handler handler) {
  std::unique_ptr<LoopbackServer> server(new LoopbackServer(std::move(handler)));
  const absl::StatusOr<int> fd = Listen(ip, port);
  if (!fd.ok()) return fd.status();
  // evhttp_free closes it.
  CHECK(evhttp_accept_socket(server->http_, *fd) == 0);
  // The port lies at the same place in both families.
  sockaddr_in6 local{};
  socklen_t size = sizeof(local);
  PCHECK(getsockname(*fd, reinterpret_cast<sockaddr*>(&local), &size) == 0);
  server->port_ = ntohs(local.sin6_port);

  // By default libevent itself refuses the last two.
  evhttp_set_allowed_methods(server->http_, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST |
                                                EVHTTP_REQ_PUT | EVHTTP_REQ_DELETE |
                                                EVHTTP_REQ_PATCH | EVHTTP_REQ_OPTIONS);
  evhttp_set_max_headers_size(server->http_, kMaxHeadBytes);
  evhttp_set_max_body_size(server->http_, kMaxBodyBytes);
  evhttp_set_default_content_type(server->http_, "text/plain");
  const auto answer = [](evhttp_request* request, void* self) {
    static_cast<LoopbackServer*>(self)->handler_(request);
  };
  evhttp_set_gencb(server->http_, answer, server.get());
  const auto stop = [](int, short, void* base) {
    event_base_loopbreak(static_cast<event_base*>(base));
  };
  event_base_once(server->base_, server->stop_, EV_READ, stop, server->base_, nullptr);
  server->thread_ = std::thread(event_base_dispatch, server->base_);
  return server;
}

LoopbackServer::~LoopbackServer() {
  eventfd_write(stop_, 1);
  if (thread_.joinable()) thread_.join();
  evhttp_free(http_);
  event_base_free(base_);
  close(stop_);
}

}  // namespace cuttle::console
