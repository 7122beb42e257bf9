#include "agent/cli/demo_backend.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "event2/buffer.h"
#include "event2/event.h"
#include "event2/http.h"

namespace cuttle::cli {
namespace {

constexpr int kMaxBody = 1 << 20;

// Returns the socket and sets `port` to the one that it got, or returns -1.
int Listen(int& port) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(fd, generic, size) != 0 || listen(fd, SOMAXCONN) != 0 ||
      getsockname(fd, generic, &size) != 0) {
    close(fd);
    return -1;
  }
  port = ntohs(address.sin_port);
  return fd;
}

}  // namespace

DemoBackend::DemoBackend(std::string name)
    : name_(std::move(name)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      base_(event_base_new()),
      http_(evhttp_new(base_)) {
  CHECK(stop_ >= 0 && base_ != nullptr && http_ != nullptr);
}

absl::StatusOr<std::unique_ptr<DemoBackend>> DemoBackend::Start(std::string name) {
  std::unique_ptr<DemoBackend> backend(new DemoBackend(std::move(name)));
  const int fd = Listen(backend->port_);
  if (fd < 0) return absl::ErrnoToStatus(errno, "cannot listen on 127.0.0.1");
  CHECK_EQ(evhttp_accept_socket(backend->http_, fd), 0);
  evhttp_set_max_body_size(backend->http_, kMaxBody);
  evhttp_set_default_content_type(backend->http_, "text/plain");
  evhttp_set_gencb(backend->http_, Answer, backend.get());

  const auto stop = [](int, short, void* base) {
    event_base_loopbreak(static_cast<event_base*>(base));
  };
  event_base_once(backend->base_, backend->stop_, EV_READ, stop, backend->base_, nullptr);
  backend->thread_ = std::thread(event_base_dispatch, backend->base_);
  return backend;
}

DemoBackend::~DemoBackend() {
  eventfd_write(stop_, 1);
  if (thread_.joinable()) thread_.join();
  evhttp_free(http_);
  event_base_free(base_);
  close(stop_);
}

void DemoBackend::Answer(evhttp_request* request, void* self) {
  if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
    const std::string text =
        absl::StrCat("Hello from ", static_cast<DemoBackend*>(self)->name_, ". You asked for ",
                     evhttp_request_get_uri(request), "\n");
    evbuffer_add(evhttp_request_get_output_buffer(request), text.data(), text.size());
  }
  evhttp_send_reply(request, HTTP_OK, "OK", nullptr);
}

int FreePort(int preferred) {
  for (int port : {preferred, 0}) {
    if (const int fd = Listen(port); fd >= 0) {
      close(fd);
      return port;
    }
  }
  return preferred;
}

}  // namespace cuttle::cli
