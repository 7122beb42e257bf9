#include "proxy/upstream/parking.h"

#include <array>
#include <cerrno>
#include <utility>

namespace cuttle::upstream {
namespace {

constexpr size_t kFewWorkers = 4;

// Nobody has been reading it. Whatever came meanwhile must not pass for the next answer.
bool HasStayedQuiet(const io::Fd& socket) {
  std::array<char, 1> byte{};
  return io::ReceiveSome(socket, byte) < 0 && errno == EAGAIN;
}

}  // namespace

std::shared_ptr<Parking> Parking::For(size_t workers) {
  return workers > kFewWorkers ? std::make_shared<Parking>() : nullptr;
}

void Parking::Put(const PoolKey& key, std::unique_ptr<http::Client::Parked> parked) {
  const std::scoped_lock lock(mutex_);
  stacks_[key].push_back(std::move(parked));
}

std::unique_ptr<http::Client::Parked> Parking::Take(const PoolKey& key, io::Time now) {
  while (true) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<http::Client::Parked> parked = Pop(stacks_.find(key));
    lock.unlock();
    if (!parked || (now < parked->expires && HasStayedQuiet(parked->connection.socket)))
      return parked;
  }
}

bool Parking::Sweep(io::Time now) {
  Stack expired;  // They close after the lock is released.
  const std::scoped_lock lock(mutex_);
  if (now >= next_sweep_) {
    next_sweep_ = now + kSweepInterval;
    for (auto& [key, stack] : stacks_) {
      for (std::unique_ptr<http::Client::Parked>& parked : stack) {
        if (now >= parked->expires) expired.push_back(std::move(parked));
      }
      std::erase(stack, nullptr);
    }
    absl::erase_if(stacks_, [](const auto& entry) { return entry.second.empty(); });
  }
  return !stacks_.empty();
}

bool Parking::CloseOne() {
  const std::scoped_lock lock(mutex_);
  return Pop(stacks_.begin()) != nullptr;
}

void Parking::CloseAll() {
  const std::scoped_lock lock(mutex_);
  stacks_.clear();
}

std::unique_ptr<http::Client::Parked> Parking::Pop(Stacks::iterator stack) {
  if (stack == stacks_.end()) return nullptr;
  std::unique_ptr<http::Client::Parked> parked = std::move(stack->second.back());
  stack->second.pop_back();
  if (stack->second.empty()) stacks_.erase(stack);
  return parked;
}

}  // namespace cuttle::upstream
