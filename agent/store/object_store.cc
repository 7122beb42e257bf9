#include "agent/store/object_store.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "agent/policy/targets.h"

namespace cuttle::store {
namespace {

using model::Kind;

std::vector<ObjectStore::List> ListsOfSlice(const model::Object& object) {
  using List = ObjectStore::List;
  const auto& slice = object.as<model::EndpointSlice>();
  std::vector<List> lists = {{Kind::kEndpointSlice, object.key.ns, slice.service}};
  if (slice.of_proxies) lists.push_back(List::SlicesOfProxies());
  if (slice.managed) {
    absl::flat_hash_set<std::string_view> seen;
    for (const model::Endpoint& endpoint : slice.endpoints) {
      if (seen.insert(endpoint.address).second) lists.push_back(List::HoldersOf(endpoint.address));
    }
  } else if (object.origin == model::Origin::kCluster) {
    lists.push_back(List::HandWrittenSlicesOf(object.key.ns, slice.service));
    lists.push_back(List::IndirectBackends());
  }
  return lists;
}

std::vector<ObjectStore::List> ListsOf(const model::ObjectPtr& object) {
  if (object == nullptr) return {};
  const auto& [kind, ns, name] = object->key;
  std::vector<ObjectStore::List> lists;
  const auto add = [&](ObjectStore::List list) {
    if (std::ranges::find(lists, list) == lists.end()) lists.push_back(std::move(list));
  };
  if (kind == Kind::kReferenceGrant) {
    lists.push_back({kind, ns, ""});
    for (const model::Ref& from : object->as<model::ReferenceGrant>().from) {
      add(ObjectStore::List::GrantsFrom(from.ns));
    }
  } else if (kind == Kind::kEndpointSlice) {
    return ListsOfSlice(*object);
  } else if (kind == Kind::kService) {
    const auto& service = object->as<model::Service>();
    for (const std::string& ip : service.cluster_ips) add(ObjectStore::List::HoldersOf(ip));
    if (object->origin == model::Origin::kCluster && !service.selects_pods) {
      add(ObjectStore::List::IndirectBackends());
    }
  } else if (kind == Kind::kBackendTlsPolicy) {
    for (const model::PolicyTarget& target : object->as<model::BackendTlsPolicy>().targets) {
      add({kind, ns, target.ref.name});
    }
  } else if (model::StageOf(kind) == model::Stage::kPolicies) {
    for (const auto& target : policy::TargetsOf(*object))
      add(ObjectStore::List::PoliciesOn(target.key));
  } else if (kind == Kind::kGateway) {
    add(ObjectStore::List::Named(kind, name));
  } else if (kind == Kind::kOctopusGateway) {
    add(ObjectStore::List::Named(kind, name));
    add(ObjectStore::List::VirtualGatewaysIn(ns));
    if (object->origin == model::Origin::kFile) add(ObjectStore::List::VirtualGatewaysIn(""));
    std::vector<std::string> hostnames = object->as<model::OctopusGateway>().hostnames;
    if (hostnames.empty()) hostnames.emplace_back();
    for (const std::string& hostname : hostnames) {
      add(ObjectStore::List::VirtualGatewaysFor(ns, hostname));
      if (object->origin == model::Origin::kFile)
        add(ObjectStore::List::VirtualGatewaysFor("", hostname));
    }
  }
  return lists;
}

bool Equal(const model::ObjectPtr& a, const model::ObjectPtr& b) {
  return a == b || (a != nullptr && b != nullptr && *a == *b);
}

}  // namespace

ObjectStore::List ObjectStore::List::GrantsFrom(const std::string& ns) {
  return {Kind::kReferenceGrant, "", "from/" + ns};
}

ObjectStore::List ObjectStore::List::HandWrittenSlicesOf(const std::string& ns,
                                                         const std::string& service) {
  return {Kind::kEndpointSlice, ns, "written/" + service};
}

ObjectStore::List ObjectStore::List::IndirectBackends() { return {Kind::kService, "", "indirect"}; }

ObjectStore::List ObjectStore::List::SlicesOfProxies() {
  return {Kind::kEndpointSlice, "", "proxies"};
}

ObjectStore::List ObjectStore::List::HoldersOf(const std::string& address) {
  return {Kind::kService, "", address};
}

ObjectStore::List ObjectStore::List::PoliciesOn(const model::ObjectKey& target) {
  return {target.kind, target.ns, "policies/" + target.name};
}

ObjectStore::List ObjectStore::List::Named(Kind kind, const std::string& name) {
  return {kind, "", "name/" + name};
}

ObjectStore::List ObjectStore::List::VirtualGatewaysIn(const std::string& ns) {
  return {Kind::kOctopusGateway, ns, "all"};
}

ObjectStore::List ObjectStore::List::VirtualGatewaysFor(const std::string& ns,
                                                        const std::string& hostname) {
  return {Kind::kOctopusGateway, ns, "host/" + hostname};
}

std::optional<std::vector<ObjectStore::List>> ObjectStore::Set(model::Origin origin,
                                                               const model::ObjectKey& key,
                                                               model::ObjectPtr object,
                                                               std::string refusal) {
  CHECK(object == nullptr || object->key == key) << key.ToString();
  const model::ObjectPtr old = Get(key);
  Objects& objects = origin == model::Origin::kFile ? from_files_ : from_cluster_;
  if (const auto held = objects.find(key); held == objects.end() || !Equal(*held, object)) {
    if (held != objects.end()) objects.erase(held);
    if (object != nullptr) objects.insert(std::move(object));
  }
  const bool other_refusal = origin == model::Origin::kCluster && refusal != Refusal(key);
  if (other_refusal) {
    refusals_.erase(key);
    if (!refusal.empty()) refusals_[key] = std::move(refusal);
  }
  const model::ObjectPtr winner = Get(key);
  if (winner == old && !other_refusal) return std::nullopt;

  std::vector<List> touched = ListsOf(old);
  for (const List& list : touched) {
    std::vector<model::ObjectPtr>& members = lists_.at(list);
    std::erase(members, old);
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
  for (const Objects* objects : {&from_files_, &from_cluster_}) {
    if (const auto found = objects->find(key); found != objects->end()) return *found;
  }
  return nullptr;
}

std::string_view ObjectStore::Refusal(const model::ObjectKey& key) const {
  const auto found = refusals_.find(key);
  return found == refusals_.end() ? std::string_view() : found->second;
}

std::vector<model::ObjectKey> ObjectStore::KeysOf(Kind kind) const {
  std::vector<model::ObjectKey> keys;
  for (const Objects* objects : {&from_files_, &from_cluster_}) {
    for (const model::ObjectPtr& object : *objects) {
      if (object->key.kind == kind) keys.push_back(object->key);
    }
  }
  return keys;
}

std::span<const model::ObjectPtr> ObjectStore::Members(const List& list) const {
  const auto found = lists_.find(list);
  if (found == lists_.end()) return {};
  return found->second;
}

}  // namespace cuttle::store
