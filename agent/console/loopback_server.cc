#include "agent/console/loopback_server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "event2/event.h"
#include "event2/http.h"

namespace cuttle::console {
namespace {

constexpr int kMaxHeadBytes = 64 << 10;
constexpr int kMaxBodyBytes = 1 << 20;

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
  evhttp_bound_socket* const bound =
      evhttp_bind_socket_with_handle(server->http_, ip.c_str(), port);
  if (bound == nullptr) {
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot listen on port ", port, " of ", ip));
  }
  const int fd = evhttp_bound_socket_get_fd(bound);
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  // The port lies at the same place in both families.
  sockaddr_in6 local{};
  socklen_t size = sizeof(local);
  PCHECK(getsockname(fd, reinterpret_cast<sockaddr*>(&local), &size) == 0);
  server->port_ = ntohs(local.sin6_port);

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
