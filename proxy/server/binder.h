#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/status.h"
#include "common/handover.h"
#include "proxy/routing/table.h"

namespace cuttle::proxy {

// Opens the listening sockets that a table needs, one for each worker, on the control thread. The
// workers own them from then on, and close those that have left the table.
//
// Closing a socket would reset what it has queued. So all that an old process has passed on are
// kept, and if it had more workers, some of ours get several.
class Binder {
 public:
  using Sockets = std::multimap<routing::SocketKey, io::Fd>;

  Binder(int workers, bool needs_every_port)
      : workers_(workers), needs_every_port_(needs_every_port) {}

  // The new sockets, by worker. It tries again those that failed before. An old process keeps all
  // of its traffic unless `can_serve`, and nothing is lacking.
  std::vector<Sockets> Open(const routing::Table& table, bool can_serve);

  // As of the last Open. NotFound stands for an address that this machine does not have.
  [[nodiscard]] const std::map<routing::SocketKey, absl::Status>& failures() const {
    return failures_;
  }

  // The failure that keeps the proxy from becoming ready, if there is one. Once there has been
  // none, there never is: a change that all replicas get must not take them all out of service.
  [[nodiscard]] const absl::Status& lacking() const { return lacking_; }

  // For a successor. They stay open until the next Open, or until the workers stop accepting.
  [[nodiscard]] handover::Sockets sockets() const;

 private:
  void Open(const routing::SocketKey& key, std::vector<Sockets>& opened);
  [[nodiscard]] absl::StatusOr<std::vector<io::Fd>> Listen(const routing::SocketKey& key) const;
  [[nodiscard]] absl::Status FindLacking(const routing::Table& table) const;

  const size_t workers_;
  const bool needs_every_port_;
  std::map<routing::SocketKey, std::vector<int>> open_;
  std::map<routing::SocketKey, absl::Status> failures_;
  absl::Status lacking_ = absl::UnavailableError("no port has been opened");
};

}  // namespace cuttle::proxy
