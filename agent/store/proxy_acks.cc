#include "agent/store/proxy_acks.h"

#include <algorithm>
#include <utility>

namespace cuttle::store {

using Proxy = translate::ListenerState::Proxy;

bool ProxyAcks::Set(uint64_t proxy, ProxyAck ack) {
  newest_version_ = std::max(newest_version_, ack.version);
  if (ack.failures.empty()) return failing_.erase(proxy) > 0;
  ProxyAck& known = failing_[proxy];
  const bool changed = known.failures != ack.failures;
  known = std::move(ack);
  return changed;
}

translate::ListenerState ProxyAcks::StateOf(const std::string& listener, uint64_t version) const {
  if (newest_version_ < version) return {.proxy = Proxy::kPending};
  for (const auto& [proxy, ack] : failing_) {
    const auto failure = ack.failures.find(listener);
    if (failure == ack.failures.end()) continue;
    // It refused the listener as that was before, and has yet to try this one.
    if (ack.version < version) return {.proxy = Proxy::kPending};
    return {.proxy = failure->second.kind, .message = failure->second.message};
  }
  return {.proxy = Proxy::kServing};
}

}  // namespace cuttle::store
