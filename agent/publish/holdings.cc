#include "agent/publish/holdings.h"

#include <utility>

namespace cuttle::publish {

void Holdings::Set(v1::Holding holding) {
  const std::lock_guard lock(mutex_);
  v1::Holding& known = by_proxy_[holding.proxy()];
  // Most versions change no listener.
  if (known.SerializeAsString() == holding.SerializeAsString()) return;
  known = std::move(holding);
  fresh_ = true;
  changed_.notify_one();
}

void Holdings::Forget(uint64_t proxy) {
  const std::lock_guard lock(mutex_);
  fresh_ |= by_proxy_.erase(proxy) > 0;
  changed_.notify_one();
}

v1::Holdings Holdings::Await(std::chrono::milliseconds limit, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, limit, [this] { return fresh_; });
  fresh_ = false;
  v1::Holdings all;
  // Failures must not make the message more than the leader takes, or no proxy would count. One
  // that is left out only keeps its own Gateway pending.
  constexpr size_t kMaxFailingBytes = 2 << 20;
  size_t failing_bytes = 0;
  for (const auto& [proxy, holding] : by_proxy_) {
    if (!holding.failures().empty() && (failing_bytes += holding.ByteSizeLong()) > kMaxFailingBytes)
      continue;
    *all.add_holdings() = holding;
  }
  return all;
}

}  // namespace cuttle::publish
