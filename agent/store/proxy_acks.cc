#include "agent/store/proxy_acks.h"

#include <algorithm>
#include <utility>

namespace cuttle::store {

using Proxy = translate::ListenerState::Proxy;

bool ProxyAcks::Set(uint64_t proxy, ProxyAck ack) {
  newest_version_ = std::max(newest_version_, ack.version);
  if (ack.failures.empty()) return failing_.erase(proxy) > 0;
  failing_[proxy] = std::move(ack);
  return true;
}

translate::ListenerState ProxyAcks::StateOf(const std::string& listener, uint64_t version) const {
  if (newest_version_ < version) return {.proxy = Proxy::kPending};
  for (const auto& [proxy, ack] : failing_) {
    const auto failure = ack.failures.find(listener);
    if (ack.version >= version && failure != ack.failures.end()) {
      return {.proxy = failure->second.kind, .message = failure->second.message};
    }
  }
  return {.proxy = Proxy::kServing};
}

}  // namespace cuttle::store
