#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace prometheus {
class Collectable;
}

namespace cuttle::v1 {
class ProxyMessage;
class Update;
}  // namespace cuttle::v1

namespace cuttle::proxy {

// A running proxy: its workers, and the control thread that compiles snapshots for them. It is
// the same in `cuttle-proxy` and embedded in `cuttle`, and does not know which transport feeds it.
//
// Any thread may call any method.
class Proxy {
 public:
  struct Options {
    // Zero: one for each core that the affinity mask and the cgroup quota allow.
    int workers = 0;
    // Where filter modules are looked for, before the folder that ships with the program.
    std::vector<std::string> filter_dirs;
  };

  // Carries a message to the agent. It runs on the control thread, and must not block.
  using Sender = std::function<void(v1::ProxyMessage)>;

  static absl::StatusOr<std::unique_ptr<Proxy>> Start(const Options& options);

  // Closes whatever is still open.
  ~Proxy();

  // Begins a stream, and sends the hello through `send`. The rest of an update that the previous
  // stream left unfinished is forgotten.
  void Connect(Sender send);

  // Takes the stream's next message. The Ack or Nack follows through the sender.
  void Receive(v1::Update update);

  // Ends the stream; the last snapshot keeps serving. On return the sender is no longer in use.
  void Disconnect();

  // Fails readiness, serves as before for the pre-stop delay, then stops accepting and lets open
  // work finish. Returns when it has, or at the shutdown timeout.
  void Drain();

  // Whether a whole snapshot has been applied.
  [[nodiscard]] bool started() const;

  // Whether it has started, knows all of its settings, and is not draining.
  [[nodiscard]] bool ready() const;

  // Sums the workers' counters when it is collected. Lives as long as this proxy.
  [[nodiscard]] const prometheus::Collectable& metrics() const;

  // The CIDR blocks that the snapshot lets read those. Empty: any address.
  [[nodiscard]] std::vector<std::string> metrics_clients() const;

 private:
  class Control;

  explicit Proxy(std::unique_ptr<Control> control);

  std::unique_ptr<Control> control_;
};

}  // namespace cuttle::proxy
