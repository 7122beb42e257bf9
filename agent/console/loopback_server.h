#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "common/control_port.h"

struct event_base;
struct evhttp;
struct evhttp_bound_socket;
struct evhttp_request;

namespace cuttle::console {

// libevent's HTTP server on a thread of its own, for the console and the demo's backends. It is not
// for traffic, nor for anything that strangers can reach.
class LoopbackServer {
 public:
  // It runs on the server's thread, and must send a reply.
  using Handler = std::function<void(evhttp_request*)>;

  // Port 0 takes a free one.
  static absl::StatusOr<std::unique_ptr<LoopbackServer>> Start(const std::string& ip, uint16_t port,
                                                               Handler handler);
  ~LoopbackServer();

  [[nodiscard]] int port() const { return port_->number(); }

 private:
  LoopbackServer(std::unique_ptr<ControlPort> port, Handler handler);

  // Calls `action` on the server's thread, once `fd` is readable.
  void When(int fd, void (*action)(int, short, void* self));
  void StartAccepting();

  const std::unique_ptr<ControlPort> port_;
  const Handler handler_;
  // An eventfd that ends the loop.
  const int stop_;
  event_base* const base_;
  evhttp* const http_;
  evhttp_bound_socket* accepting_ = nullptr;
  std::thread thread_;
};

}  // namespace cuttle::console
