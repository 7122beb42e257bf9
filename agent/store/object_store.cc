#include "agent/store/object_store.h"

#include <algorithm>
#include <utility>

namespace cuttle::store {
namespace {

using model::Kind;

std::vector<ObjectStore::List> ListsOf(const model::ObjectPtr& object) {
  if (object == nullptr) return {};
  const auto& [kind, ns, name] = object->key;
  std::vector<ObjectStore::List> lists;
  if (kind == Kind::kReferenceGrant) {
    lists.push_back({kind, ns, ""});
  } else if (kind == Kind::kEndpointSlice) {
    lists.push_back({kind, ns, object->as<model::EndpointSlice>().service});
  } else if (kind == Kind::kBackendTlsPolicy) {
    for (const model::PolicyTarget& target : object->as<model::BackendTlsPolicy>().targets) {
      const ObjectStore::List list{kind, ns, target.ref.name};
      if (std::ranges::find(lists, list) == lists.end()) lists.push_back(list);
    }
  }
  return lists;
}

bool Equal(const model::ObjectPtr& a, const model::ObjectPtr& b) {
  return a == b || (a != nullptr && b != nullptr && *a == *b);
}

}  // namespace

std::optional<std::vector<ObjectStore::List>> ObjectStore::Set(model::Origin origin,
                                                               const model::ObjectKey& key,
                                                               model::ObjectPtr object,
                                                               std::string refusal) {
  Entry& entry = entries_[key];
  const Entry old = entry;
  model::ObjectPtr& slot = origin == model::Origin::kFile ? entry.file : entry.cluster;
  if (!Equal(slot, object)) slot = std::move(object);
  if (origin == model::Origin::kCluster) entry.refusal = std::move(refusal);
  const model::ObjectPtr winner = entry.winner();
  const bool changed = winner != old.winner() || entry.refusal != old.refusal;
  if (winner == nullptr && entry.refusal.empty()) entries_.erase(key);
  if (!changed) return std::nullopt;

  std::vector<List> touched = ListsOf(old.winner());
  for (const List& list : touched) {
    std::vector<model::ObjectPtr>& members = lists_.at(list);
    std::erase(members, old.winner());
    if (members.empty()) lists_.erase(list);
  }
  for (List& list : ListsOf(winner)) {
    std::vector<model::ObjectPtr>& members = lists_[list];
    const auto precedes = [](const auto& a, const auto& b) { return model::Precedes(*a, *b); };
    members.insert(std::ranges::upper_bound(members, winner, precedes), winner);
    touched.push_back(std::move(list));
  }
  return touched;
}

model::ObjectPtr ObjectStore::Get(const model::ObjectKey& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : found->second.winner();
}

std::string_view ObjectStore::Refusal(const model::ObjectKey& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? std::string_view() : found->second.refusal;
}

std::span<const model::ObjectPtr> ObjectStore::Members(const List& list) const {
  const auto found = lists_.find(list);
  if (found == lists_.end()) return {};
  return found->second;
}

}  // namespace cuttle::store
