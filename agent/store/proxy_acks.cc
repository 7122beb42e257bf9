#include "agent/store/proxy_acks.h"

#include <algorithm>
#include <utility>

namespace cuttle::store {

using Proxy = translate::ListenerState::Proxy;

bool ProxyAcks::Set(uint64_t proxy, ProxyAck ack) {
  const std::string name = fleet_of_.try_emplace(proxy, ack.dedicated_to).first->second;
  Fleet& fleet = fleets_[name];
  fleet.newest_version = std::max(fleet.newest_version, ack.version);
  ProxyAck& known = fleet.proxies[proxy];
  if (ack.gone) ack.failures.clear();
  const bool changed = known.failures != ack.failures;
  known = std::move(ack);
  if (known.gone) {
    fleet_of_.erase(proxy);
    fleet.proxies.erase(proxy);
    if (fleet.proxies.empty() && !name.empty()) fleets_.erase(name);
  }
  return changed;
}

translate::ListenerState ProxyAcks::StateOf(const std::string& listener, uint64_t version,
                                            const std::string& dedicated_to) const {
  const auto fleet = fleets_.find(dedicated_to);
  if (fleet == fleets_.end() || fleet->second.newest_version < version) {
    return {.proxy = Proxy::kPending};
  }
  translate::ListenerState state{.proxy = Proxy::kServing};
  for (const auto& [proxy, ack] : fleet->second.proxies) {
    const auto failure = ack.failures.find(listener);
    if (failure == ack.failures.end()) continue;
    if (failure->second.kind == Proxy::kDegraded) {
      // Another proxy may not serve it at all.
      state = {.proxy = Proxy::kDegraded, .message = failure->second.message};
      continue;
    }
    // It refused the listener as that was before, and has yet to try this one.
    if (ack.version < version) return {.proxy = Proxy::kPending};
    return {.proxy = failure->second.kind, .message = failure->second.message};
  }
  return state;
}

}  // namespace cuttle::store
