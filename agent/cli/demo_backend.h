#pragma once

#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"

struct event_base;
struct evhttp;
struct evhttp_request;

namespace cuttle::cli {

// An HTTP server on a free loopback port, with a thread of its own. It answers every request with
// its name and what it was asked.
class DemoBackend {
 public:
  static absl::StatusOr<std::unique_ptr<DemoBackend>> Start(std::string name);
  ~DemoBackend();

  [[nodiscard]] int port() const { return port_; }

 private:
  explicit DemoBackend(std::string name);

  static void Answer(evhttp_request* request, void* self);

  const std::string name_;
  int port_ = 0;
  // An eventfd that ends the loop.
  const int stop_;
  event_base* const base_;
  evhttp* const http_;
  std::thread thread_;
};

// A loopback port that is free now: `preferred` if that is, and otherwise any.
int FreePort(int preferred);

}  // namespace cuttle::cli
