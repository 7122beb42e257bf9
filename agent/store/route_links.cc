#include "agent/store/route_links.h"

#include <utility>

namespace cuttle::store {

void RouteLinks::Replace(const model::ObjectKey& key, model::ObjectPtr route,
                         translate::RouteLinks links, Effects& effects) {
  Entry old;
  if (auto node = routes_.extract(key)) old = std::move(node.mapped());
  Entry entry{std::move(route), std::move(links)};
  effects.reordered |= old.route && entry.route && old.route->created != entry.route->created;

  std::vector<std::pair<translate::Claim, const model::Object*>> firsts;
  for (const Entry* side : {&old, &entry}) {
    for (const translate::Claim claim : side->links.claims) {
      firsts.emplace_back(claim, FirstClaimant(claim));
    }
  }
  Count(old, -1, effects);
  Count(entry, 1, effects);
  for (const auto& [claim, before] : firsts) {
    const model::Object* after = FirstClaimant(claim);
    const bool same = before != nullptr && after != nullptr && before->key == after->key &&
                      before->created == after->created;
    if (!same) effects.claims.insert(claim);
  }
  if (entry.route != nullptr) routes_[key] = std::move(entry);
}

void RouteLinks::Count(const Entry& entry, int sign, Effects& effects) {
  for (const auto& [owner, listener] : entry.links.listeners) {
    if ((attached_[listener] += sign) == 0) attached_.erase(listener);
    effects.statuses.insert(owner);
  }
  for (const auto& [policy, gateway] : entry.links.policies) {
    std::map<model::ObjectKey, int>& uses = policy_uses_[policy];
    if ((uses[gateway] += sign) == 0) uses.erase(gateway);
    if (uses.empty()) policy_uses_.erase(policy);
    effects.statuses.insert(policy);
  }
  for (const translate::Claim claim : entry.links.claims) {
    auto& claimants = claimants_[claim];
    if (sign > 0) {
      claimants.insert(entry.route.get());
    } else {
      claimants.erase(entry.route.get());
    }
    if (claimants.empty()) claimants_.erase(claim);
  }
}

int RouteLinks::AttachedRoutes(const std::string& listener) const {
  const auto found = attached_.find(listener);
  return found == attached_.end() ? 0 : found->second;
}

std::vector<model::ObjectKey> RouteLinks::GatewaysUsing(const model::ObjectKey& policy) const {
  std::vector<model::ObjectKey> gateways;
  if (const auto found = policy_uses_.find(policy); found != policy_uses_.end()) {
    for (const auto& [gateway, routes] : found->second) gateways.push_back(gateway);
  }
  return gateways;
}

const model::Object* RouteLinks::FirstClaimant(translate::Claim claim) const {
  const auto found = claimants_.find(claim);
  return found == claimants_.end() ? nullptr : *found->second.begin();
}

}  // namespace cuttle::store
