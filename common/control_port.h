#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/handover.h"

namespace cuttle {

// The listening TCP sockets of the admin port, the console or a gRPC service. They are inherited
// from the old process if it had them, and offered to a successor for as long as this lives.
//
// Accept only between handover::TookOverEvent and handover::HandedOverEvent, so that a process
// that is starting or leaving answers no probe in place of the one that serves.
class ControlPort {
 public:
  // `address` is "host:port", "[v6]:port", or ":port" for every address of both families. `role`
  // tells apart those that ask for port 0.
  static absl::StatusOr<std::unique_ptr<ControlPort>> Open(std::string_view role,
                                                           const std::string& address);
  ~ControlPort();

  ControlPort(const ControlPort&) = delete;
  ControlPort& operator=(const ControlPort&) = delete;

  // Of all that are open. Any thread may call it.
  static handover::Sockets All();
  // After the handover, so that the ports close with the process that answers on them.
  static void ReleaseAll();

  // A new descriptor of the first socket, for a server with an event loop. An IP address has no
  // other.
  [[nodiscard]] int Duplicate() const;
  [[nodiscard]] int number() const { return number_; }

  // For a server without one: gives `take` each connection, until a stop or the handover.
  void Accept(const std::stop_token& stop, const std::function<void(int fd)>& take) const;

 private:
  ControlPort() = default;

  absl::Status Listen(const std::string& address);

  std::vector<int> sockets_;
  int number_ = 0;
};

}  // namespace cuttle
