#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "common/handover.h"

namespace cuttle {

// What the main thread asks of a running server. The first two are required.
struct Daemon {
  std::function<bool()> started;
  std::function<bool()> ready;
  // Why it has started and is not ready.
  std::function<std::string()> obstacle = [] { return std::string(); };
  // Reads its files again.
  std::function<void()> reload = [] {};
  // Calls its argument with the sockets of traffic, which stay open during that call.
  using SocketUser = std::function<void(handover::Sockets)>;
  std::function<void(const SocketUser&)> with_sockets = [](const SocketUser& use) { use({}); };
  // Returns when open work has finished. If `replaced`, another process has the ports, so there is
  // no balancer to warn or to wait for.
  std::function<void(bool replaced)> drain = [](bool /*replaced*/) {};
};

// Acts on signals, and keeps systemd informed, until the server has drained:
//
//   SIGHUP           reloads
//   SIGUSR2          starts a successor, and drains if that becomes ready
//   SIGTERM, SIGINT  drain, and a second one exits at once
//
// Fails only in a successor that cannot take over. Call it on the main thread, after InitProcess
// and BufferStandardError.
absl::Status RunDaemon(const Daemon& daemon);

}  // namespace cuttle
