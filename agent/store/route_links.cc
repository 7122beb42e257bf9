#include "agent/store/route_links.h"

#include <utility>

namespace cuttle::store {
namespace {

// Two versions of one route, or two routes, in the same place of the order.
bool RankAlike(const model::Object& a, const model::Object& b) {
  return !model::Outranks(a, b) && !model::Outranks(b, a);
}

template <typename T>
std::vector<T> KeysOf(const std::map<T, int>& counts) {
  std::vector<T> keys;
  keys.reserve(counts.size());
  for (const auto& [key, count] : counts) keys.push_back(key);
  return keys;
}

}  // namespace

void RouteLinks::Replace(const model::ObjectKey& key, model::ObjectPtr route,
                         translate::RouteLinks links, Effects& effects) {
  Entry old;
  if (auto node = routes_.extract(key)) old = std::move(node.mapped());
  Entry entry{std::move(route), std::move(links)};
  effects.reordered |= old.route && entry.route && !RankAlike(*old.route, *entry.route);

  std::vector<std::pair<translate::Claim, const model::Object*>> firsts;
  for (const Entry* side : {&old, &entry}) {
    for (const translate::Claim& claim : side->links.claims) {
      firsts.emplace_back(claim, FirstClaimant(claim));
    }
  }
  Count(old, -1, effects);
  Count(entry, 1, effects);
  for (const auto& [claim, before] : firsts) {
    const model::Object* after = FirstClaimant(claim);
    const bool same = before != nullptr && after != nullptr && RankAlike(*before, *after);
    if (!same) effects.claims.insert(claim);
  }
  if (entry.route != nullptr) routes_[key] = std::move(entry);
}

void RouteLinks::Count(const Entry& entry, int sign, Effects& effects) {
  for (const auto& [owner, listener] : entry.links.listeners) {
    if ((attached_[listener] += sign) == 0) attached_.erase(listener);
    effects.statuses.insert(owner);
  }
  for (const translate::PolicyUse& use : entry.links.policies) {
    std::map<translate::PolicyUse, int>& uses = policy_uses_[use.policy];
    if ((uses[use] += sign) == 0) uses.erase(use);
    if (uses.empty()) policy_uses_.erase(use.policy);
    effects.statuses.insert(use.policy);
  }
  for (const translate::ServicePattern& pattern : entry.links.dynamic_backends) {
    if ((dynamic_backends_[pattern] += sign) == 0) dynamic_backends_.erase(pattern);
  }
  for (const translate::Claim& claim : entry.links.claims) {
    if (sign > 0) {
      claimants_.emplace(claim, entry.route.get());
    } else {
      claimants_.erase({claim, entry.route.get()});
    }
  }
}

int RouteLinks::AttachedRoutes(const std::string& listener) const {
  const auto found = attached_.find(listener);
  return found == attached_.end() ? 0 : found->second;
}

std::vector<model::ObjectKey> RouteLinks::GatewaysUsing(const model::ObjectKey& policy) const {
  std::vector<model::ObjectKey> gateways;
  for (const translate::PolicyUse& use : UsesOf(policy)) gateways.push_back(use.ancestor);
  return gateways;
}

std::vector<translate::PolicyUse> RouteLinks::UsesOf(const model::ObjectKey& policy) const {
  const auto found = policy_uses_.find(policy);
  return found == policy_uses_.end() ? std::vector<translate::PolicyUse>() : KeysOf(found->second);
}

std::vector<translate::ServicePattern> RouteLinks::DynamicBackends() const {
  return KeysOf(dynamic_backends_);
}

const model::Object* RouteLinks::FirstClaimant(const translate::Claim& claim) const {
  const auto found = claimants_.lower_bound({claim, nullptr});
  return found == claimants_.end() || found->first != claim ? nullptr : found->second;
}

}  // namespace cuttle::store
