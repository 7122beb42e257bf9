#pragma once

#include <map>
#include <set>
#include <vector>

#include "absl/status/status.h"
#include "proxy/routing/table.h"

namespace cuttle::proxy {

// Opens the listening sockets that a table needs, one for each worker, on the control thread. The
// workers own them from then on, and close those that have left the table.
class Binder {
 public:
  using Sockets = std::map<routing::SocketKey, io::Fd>;

  explicit Binder(int workers) : workers_(workers) {}

  // The new sockets, by worker. It tries again those that failed before.
  std::vector<Sockets> Open(const routing::Table& table);

  // As of the last Open. NotFound stands for an address that this machine does not have.
  [[nodiscard]] const std::map<routing::SocketKey, absl::Status>& failures() const {
    return failures_;
  }

 private:
  absl::Status Open(const routing::SocketKey& key, std::vector<Sockets>& opened) const;

  const int workers_;
  std::set<routing::SocketKey> open_;
  std::map<routing::SocketKey, absl::Status> failures_;
};

}  // namespace cuttle::proxy
