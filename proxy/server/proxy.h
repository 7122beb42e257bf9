#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/handover.h"

namespace cuttle::telemetry {
class Metrics;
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
    // Whether it becomes ready only with all of its ports, or with any. A cluster's listeners are
    // tenants', and one that cannot be bound must not keep the others from being served.
    bool needs_every_port = false;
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
  // work finish. Returns when it has, or at the shutdown timeout. If another process has
  // `replaced` it, it skips the first two steps, and also stops reading datagrams.
  void Drain(bool replaced);

  // Calls `use` with the listening sockets, which stay open meanwhile. Not after Drain.
  void WithSockets(const std::function<void(handover::Sockets)>& use);

  // Whether a whole snapshot has been applied.
  [[nodiscard]] bool started() const;

  // Whether it has started, has had its ports, knows all of its settings, and is not draining.
  [[nodiscard]] bool ready() const;
  // What it lacks of its ports and settings, or empty.
  [[nodiscard]] std::string obstacle() const;

  // Sums the workers' counters when it is collected. Lives as long as this proxy.
  [[nodiscard]] const telemetry::Metrics& metrics() const;

  // The CIDR blocks that the snapshot lets read those. Empty: any address.
  [[nodiscard]] std::vector<std::string> metrics_clients() const;

 private:
  class Control;

  explicit Proxy(std::unique_ptr<Control> control);

  std::unique_ptr<Control> control_;
};

}  // namespace cuttle::proxy
