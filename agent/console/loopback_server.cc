#include "agent/console/loopback_server.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <utility>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "common/url.h"
#include "event2/event.h"
#include "event2/http.h"

namespace cuttle::console {
namespace {

constexpr int kMaxHeadBytes = 64 << 10;
constexpr int kMaxBodyBytes = 1 << 20;

}  // namespace

LoopbackServer::LoopbackServer(std::unique_ptr<ControlPort> port, Handler handler)
    : port_(std::move(port)),
      handler_(std::move(handler)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      base_(event_base_new()),
      http_(evhttp_new(base_)) {
  CHECK(stop_ >= 0 && base_ != nullptr && http_ != nullptr);
}

absl::StatusOr<std::unique_ptr<LoopbackServer>> LoopbackServer::Start(const std::string& ip,
                                                                      uint16_t port,
                                                                      Handler handler) {
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<ControlPort> opened,
                        ControlPort::Open("console", JoinHostPort(ip, port)));
  std::unique_ptr<LoopbackServer> server(new LoopbackServer(std::move(opened), std::move(handler)));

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
  server->When(server->stop_, [](int, short, void* self) {
    event_base_loopbreak(static_cast<LoopbackServer*>(self)->base_);
  });
  server->When(handover::TookOverEvent(), [](int, short, void* self) {
    static_cast<LoopbackServer*>(self)->StartAccepting();
  });
  server->thread_ = std::thread(event_base_dispatch, server->base_);
  return server;
}

void LoopbackServer::When(int fd, void (*action)(int, short, void* self)) {
  CHECK(event_base_once(base_, fd, EV_READ, action, this, nullptr) == 0);
}

void LoopbackServer::StartAccepting() {
  // libevent closes it.
  accepting_ = evhttp_accept_socket_with_handle(http_, port_->Duplicate());
  CHECK(accepting_ != nullptr);
  When(handover::HandedOverEvent(), [](int, short, void* self) {
    const auto& server = *static_cast<LoopbackServer*>(self);
    evhttp_del_accept_socket(server.http_, server.accepting_);
  });
}

LoopbackServer::~LoopbackServer() {
  eventfd_write(stop_, 1);
  if (thread_.joinable()) thread_.join();
  evhttp_free(http_);
  event_base_free(base_);
  close(stop_);
}

}  // namespace cuttle::console
