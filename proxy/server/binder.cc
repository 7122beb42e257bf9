#include "proxy/server/binder.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"

namespace cuttle::proxy {
namespace {

std::string HandoverName(const routing::SocketKey& key) {
  return absl::StrCat(key.transport == io::Transport::kUdp ? "udp/" : "tcp/",
                      key.address.ToString());
}

}  // namespace

std::vector<Binder::Sockets> Binder::Open(const routing::Table& table, bool can_serve) {
  std::vector<Sockets> opened(workers_);
  std::vector<routing::SocketKey> inherited;
  failures_.clear();
  for (const auto& [key, port] : table) {
    if (open_.contains(key)) continue;
    handover::Offers(HandoverName(key)) ? inherited.push_back(key) : Open(key, opened);
  }
  if (!lacking_.ok()) lacking_ = FindLacking(table);
  if (can_serve && lacking_.ok()) {
    for (const routing::SocketKey& key : inherited) Open(key, opened);
  }
  std::erase_if(open_, [&table](const auto& entry) { return !table.contains(entry.first); });
  return opened;
}

void Binder::Open(const routing::SocketKey& key, std::vector<Sockets>& opened) {
  absl::StatusOr<std::vector<io::Fd>> sockets = Listen(key);
  if (!sockets.ok()) {
    failures_[key] = sockets.status();
    return;
  }
  std::vector<int>& numbers = open_[key];
  for (io::Fd& socket : *sockets) {
    numbers.push_back(socket.get());
    opened[(numbers.size() - 1) % workers_].emplace(key, std::move(socket));
  }
}

absl::StatusOr<std::vector<io::Fd>> Binder::Listen(const routing::SocketKey& key) const {
  std::vector<io::Fd> sockets;
  for (const int fd : handover::Take(HandoverName(key))) sockets.emplace_back(fd);
  const bool inherited = !sockets.empty();
  // SO_REUSEPORT would let us join another proxy's port without a word, and take half its traffic.
  // So first see whether the port can be had alone, unless it is we who hold it on another address.
  const bool ours = std::ranges::any_of(std::views::keys(open_), [&key](const auto& other) {
    return other.address.port() == key.address.port() && other.transport == key.transport;
  });
  if (!ours && !inherited) {
    if (absl::Status free = io::CheckFree(key.address, key.transport); !free.ok()) return free;
  }
  while (sockets.size() < workers_) {
    absl::StatusOr<io::Fd> socket = io::Listen(key.address, key.transport, io::Sharing::kShared);
    // Fewer workers on a port are better than losing it.
    if (!socket.ok() && inherited) break;
    if (!socket.ok()) return socket.status();
    sockets.push_back(*std::move(socket));
  }
  return sockets;
}

absl::Status Binder::FindLacking(const routing::Table& table) const {
  // Clients do without HTTP/3.
  const auto is_needed = [&table](const routing::SocketKey& key) {
    return table.at(key).kind != routing::Port::Kind::kQuic;
  };
  const bool all_failed = std::ranges::count_if(std::views::keys(failures_), is_needed) ==
                          std::ranges::count_if(std::views::keys(table), is_needed);
  for (const auto& [key, status] : failures_) {
    // An address that is missing may be a floating one, which another machine has for now.
    if (is_needed(key) && (all_failed || (needs_every_port_ && !absl::IsNotFound(status)))) {
      return status;
    }
  }
  return absl::OkStatus();
}

handover::Sockets Binder::sockets() const {
  handover::Sockets sockets;
  for (const auto& [key, numbers] : open_) {
    for (const int fd : numbers) sockets.emplace(HandoverName(key), fd);
  }
  return sockets;
}

}  // namespace cuttle::proxy
