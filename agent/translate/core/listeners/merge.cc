#include "agent/translate/core/listeners/merge.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/listeners/sockets.h"

namespace cuttle::translate {
namespace {

enum class Authority : uint8_t { kFile, kTrustedNamespace, kTenant };

enum class Tenure : uint8_t {
  // Its namespace has been given this very port and hostname.
  kHolder,
  // It was given another, and has been edited since. So a holder that narrows its hostname does not
  // lose it to a listener that was waiting.
  kEdited,
  kNewcomer,
};

// The order in which listeners get their ports and hostnames: the least first.
struct Rank {
  auto operator<=>(const Rank&) const = default;

  // See ImplicitListeners.
  bool fallback = false;
  // Its protocol or its Gateway's addresses are invalid, so it may be meant for another socket. It
  // wins no conflict, and only keeps its hosts from a less specific listener.
  bool socket_unknown = false;
  Authority authority = Authority::kTenant;
  Tenure tenure = Tenure::kNewcomer;
  // The later of two claims wins. The earlier one is on an object whose status we could not bring
  // up to date, as while it had another class.
  int64_t claim_age = 0;
  bool listener_set = false;
};

// The claims in the status of all groups. They count for a whole namespace, so that within one the
// order of Gateway API holds.
class RecordedClaims {
 public:
  explicit RecordedClaims(const std::vector<const ListenerGroup*>& groups) {
    for (const ListenerGroup* group : groups) {
      for (const model::RecordedClaim& claim : group->recorded_claims) {
        int64_t& since = since_[{group->ns(), claim.text}];
        since = std::max(since, claim.since);
      }
    }
  }

  [[nodiscard]] Rank RankOf(const Contender& contender) const {
    const ListenerGroup& group = *contender.group;
    Rank rank{.fallback = contender.is_fallback(), .listener_set = !group.is_gateway()};
    if (group.object->origin == model::Origin::kFile) {
      if (group.trusted) rank.authority = Authority::kFile;
    } else {
      if (group.trusted) rank.authority = Authority::kTrustedNamespace;
      if (const auto found = since_.find({group.ns(), contender.plan().claim});
          found != since_.end()) {
        rank.tenure = Tenure::kHolder;
        rank.claim_age = -found->second;
      } else if (HasRecord(contender)) {
        rank.tenure = Tenure::kEdited;
      }
    }
    const bool known = contender.gateway->sockets_known || rank.authority == Authority::kFile ||
                       HasRecord(contender);
    rank.socket_unknown = contender.protocol == v1::Listener::PROTOCOL_UNSPECIFIED || !known;
    return rank;
  }

 private:
  static bool HasRecord(const Contender& contender) {
    return std::ranges::count(contender.group->recorded_claims, contender.plan().name,
                              &model::RecordedClaim::listener) > 0;
  }

  std::map<std::pair<std::string_view, std::string_view>, int64_t> since_;
};

std::vector<Contender> ContendersOf(const ListenerGroup& group, const ListenerGroup& gateway,
                                    MergedGroup& merged) {
  merged.listeners.resize(group.listeners.size());
  std::vector<Contender> contenders;
  contenders.reserve(group.listeners.size());
  for (size_t i = 0; i < group.listeners.size(); ++i) {
    contenders.push_back({&group, &gateway, &merged, i, group.listeners[i].protocol});
  }
  return contenders;
}

// Those that can have a socket, and have not lost it.
std::vector<Contender> Remaining(std::vector<Contender> contenders) {
  std::erase_if(contenders, [](const Contender& contender) {
    return contender.protocol == v1::Listener::PROTOCOL_UNSPECIFIED || contender.outcome().conflict;
  });
  return contenders;
}

void MarkConflicts(const std::vector<Contender>& losers, const std::vector<Contender>& others) {
  for (const Contender& loser : losers) {
    std::optional<Problem>& conflict = loser.outcome().conflict;
    for (const Contender& other : others) {
      if (!conflict && &other.outcome() != &loser.outcome()) conflict = FindConflict(loser, other);
    }
  }
}

// Settles what Gateway API leaves no choice in: a ListenerSet loses to its Gateway, and within one
// object all that conflict lose. Returns every listener.
std::vector<Contender> MergeWithinGateways(const std::vector<const ListenerGroup*>& groups,
                                           std::map<model::ObjectKey, MergedGroup>& result) {
  std::vector<Contender> all;
  const auto add = [&all](const std::vector<Contender>& contenders) {
    const std::vector<Contender> remaining = Remaining(contenders);
    MarkConflicts(remaining, remaining);
    all.insert(all.end(), contenders.begin(), contenders.end());
  };
  std::map<model::ObjectKey, std::pair<const ListenerGroup*, std::vector<Contender>>> gateways;
  for (const ListenerGroup* group : groups) {
    if (!group->is_gateway()) continue;
    MergedGroup& merged = result[group->gateway];
    merged.settings = group->settings;
    merged.included = group->refused.empty() && group->unusable_addresses.empty();
    const std::vector<Contender> contenders = ContendersOf(*group, *group, merged);
    add(contenders);
    gateways[group->gateway] = {group, Remaining(contenders)};
  }
  for (const ListenerGroup* group : groups) {
    const auto parent = gateways.find(group->gateway);
    if (group->is_gateway() || parent == gateways.end()) continue;
    const auto& [gateway, parents_listeners] = parent->second;
    MergedGroup& merged = result[group->object->key];
    merged.settings = gateway->settings;
    merged.included = group->refused.empty() && result.at(group->gateway).included;
    if (group->refused.empty() && !merged.included) {
      merged.excluded = {"ParentNotAccepted",
                         absl::StrCat("spec.parentRef: ", group->gateway.ToString(),
                                      " is not served, so neither are these listeners. Its status "
                                      "says why.")};
    }
    const std::vector<Contender> contenders = ContendersOf(*group, *gateway, merged);
    MarkConflicts(Remaining(contenders), parents_listeners);
    add(contenders);
  }
  return all;
}

std::vector<std::pair<Rank, Contender>> InOrder(const std::vector<Contender>& contenders,
                                                const RecordedClaims& claims) {
  std::vector<std::pair<Rank, Contender>> order;
  for (const Contender& contender : contenders) {
    if (!contender.outcome().conflict) order.emplace_back(claims.RankOf(contender), contender);
  }
  std::ranges::sort(order, [](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    if (a.second.group == b.second.group) return a.second.index < b.second.index;
    return model::Precedes(*a.second.group->object, *b.second.group->object);
  });
  return order;
}

void AssignSocket(Contender contender, bool socket_unknown, Sockets& sockets) {
  if (contender.protocol == v1::Listener::PROTOCOL_UNSPECIFIED) {
    // An unknown protocol may be a typo for the one that its port has.
    contender.protocol = sockets.FamilyAt(contender);
    if (contender.protocol == v1::Listener::PROTOCOL_UNSPECIFIED) return;
  }
  std::optional<Problem> clash = sockets.FindClash(contender);
  if (!clash) sockets.Add(contender);
  if (socket_unknown) return;
  contender.outcome().claims = !clash;
  contender.outcome().conflict = std::move(clash);
}

void CountListenerSets(const std::vector<Contender>& contenders,
                       std::map<model::ObjectKey, MergedGroup>& result) {
  const ListenerGroup* counted = nullptr;
  for (const Contender& contender : contenders) {
    if (!contender.group->is_gateway() && contender.is_served() && !contender.outcome().conflict &&
        std::exchange(counted, contender.group) != contender.group) {
      ++result.at(contender.group->gateway).attached_listener_sets;
    }
  }
}

}  // namespace

std::map<model::ObjectKey, MergedGroup> Merge(const std::vector<const ListenerGroup*>& groups,
                                              const model::GatewayConfig& edge) {
  std::map<model::ObjectKey, MergedGroup> result;
  const std::vector<Contender> contenders = MergeWithinGateways(groups, result);
  std::map<std::string_view, Sockets> by_proxies;
  for (const auto& [rank, contender] : InOrder(contenders, RecordedClaims(groups))) {
    const std::string& name = contender.gateway->settings.exposure.dedicated_to;
    AssignSocket(contender, rank.socket_unknown,
                 by_proxies.try_emplace(name, name.empty() ? &edge : nullptr).first->second);
  }
  for (const auto& [name, sockets] : by_proxies) sockets.Finish();
  CountListenerSets(contenders, result);
  for (const Contender& contender : contenders) {
    if (contender.protocol != v1::Listener::PROTOCOL_HTTPS) continue;
    contender.merged->has_https = result.at(contender.group->gateway).has_https = true;
  }
  return result;
}

}  // namespace cuttle::translate
