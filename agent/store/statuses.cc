#include "agent/store/statuses.h"

#include <memory>
#include <utility>
#include <vector>

#include "agent/translate/core/listeners/status.h"
#include "agent/translate/translators.h"

namespace cuttle::store {

using translate::TranslatorFor;

void Statuses::Set(const model::ObjectKey& key, std::optional<model::Status> status) {
  staged_[key] = status ? std::make_shared<const model::Status>(*std::move(status)) : nullptr;
}

void Statuses::SetAck(uint64_t proxy, ProxyAck ack) {
  if (acks_.Set(proxy, std::move(ack))) {
    for (const auto& [key, group] : results_.groups) stale_.insert(key);
  }
  stale_.merge(std::exchange(awaiting_ack_, {}));
}

std::optional<model::Status> Statuses::Aggregate(const model::ObjectKey& key) {
  if (const auto backend = results_.backends.find(key); backend != results_.backends.end()) {
    return translate::StatusPerGateway(backend->second, results_.links.GatewaysUsing(key));
  }
  if (const auto policy = results_.policies.find(key); policy != results_.policies.end()) {
    return TranslatorFor<translate::PolicyTranslator>(key).status(policy->second,
                                                                  results_.links.UsesOf(key));
  }
  std::optional<model::Status> defaults;
  if (const auto gateway = results_.gateway_defaults.find(key);
      gateway != results_.gateway_defaults.end()) {
    defaults = gateway->second;
  }
  awaiting_ack_.erase(key);
  const auto found = results_.groups.find(key);
  if (found == results_.groups.end() || !found->second.merged) return defaults;
  const Group& group = found->second;
  std::vector<translate::ListenerState> states;
  for (const translate::ParentListener& listener : group.parent->listeners) {
    translate::ListenerState& state = states.emplace_back();
    if (listener.published) {
      state = acks_.StateOf(listener.resource,
                            resources_.VersionOf(v1::RESOURCE_KIND_LISTENER, listener.resource),
                            group.merged->settings.exposure.dedicated_to);
      if (state.proxy == translate::ListenerState::Proxy::kPending) awaiting_ack_.insert(key);
    }
    state.attached_routes = results_.links.AttachedRoutes(listener.resource);
    if (const auto findings = group.findings.find(listener.name);
        findings != group.findings.end()) {
      state.filters = findings->second;
    }
  }
  model::Status status = translate::GroupStatus(*group.plan, *group.merged, group.clients, states);
  const auto& translator = TranslatorFor<translate::GatewayTranslator>(key);
  if (translator.restate != nullptr) return translator.restate(*group.plan, std::move(status));
  if (!defaults) return status;
  return translator.status(*std::move(defaults), status);
}

StatusChanges Statuses::Commit() {
  for (const model::ObjectKey& key : std::exchange(stale_, {})) Set(key, Aggregate(key));
  StatusChanges changes;
  for (auto& [key, status] : std::exchange(staged_, {})) {
    if (const auto known = committed_.find(key); known != committed_.end()) {
      if (status != nullptr && **known == *status) continue;
      committed_.erase(known);
      if (status == nullptr) changes.removed.push_back(key);
    }
    if (status == nullptr) continue;
    committed_.insert(status);
    changes.changed.push_back(std::move(status));
  }
  return changes;
}

}  // namespace cuttle::store
