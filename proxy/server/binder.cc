#include "proxy/server/binder.h"

#include <algorithm>

namespace cuttle::proxy {

std::vector<Binder::Sockets> Binder::Open(const routing::Table& table) {
  std::vector<Sockets> opened(workers_);
  failures_.clear();
  for (const auto& [key, port] : table) {
    if (open_.contains(key)) continue;
    if (const absl::Status status = Open(key, opened); status.ok()) {
      open_.insert(key);
    } else {
      failures_[key] = status;
      for (Sockets& sockets : opened) sockets.erase(key);
    }
  }
  std::erase_if(open_, [&table](const routing::SocketKey& key) { return !table.contains(key); });
  return opened;
}

absl::Status Binder::Open(const routing::SocketKey& key, std::vector<Sockets>& opened) const {
  // SO_REUSEPORT would let us join another proxy's port without a word, and take half its traffic.
  // So first see whether the port can be had alone, unless it is we who hold it on another address.
  const bool ours = std::ranges::any_of(open_, [&key](const routing::SocketKey& other) {
    return other.address.port() == key.address.port() && other.transport == key.transport;
  });
  if (!ours) {
    if (absl::Status free = io::CheckFree(key.address, key.transport); !free.ok()) return free;
  }
  for (Sockets& sockets : opened) {
    absl::StatusOr<io::Fd> socket = io::Listen(key.address, key.transport, io::Sharing::kShared);
    if (!socket.ok()) return socket.status();
    sockets[key] = *std::move(socket);
  }
  return absl::OkStatus();
}

}  // namespace cuttle::proxy
