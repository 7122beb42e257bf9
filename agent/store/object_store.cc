#include "agent/store/object_store.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "agent/policy/targets.h"

namespace cuttle::store {
namespace {

using model::Kind;

std::vector<ListKey> ListsOfSlice(const model::Object& object) {
  const auto& slice = object.as<model::EndpointSlice>();
  std::vector<ListKey> lists = {{ListKey::kSlices, object.key.ns, slice.service}};
  if (slice.of_proxies) lists.push_back({ListKey::kSlicesOfProxies});
  if (slice.managed) {
    absl::flat_hash_set<std::string_view> seen;
    for (const model::Endpoint& endpoint : slice.endpoints) {
      if (seen.insert(endpoint.address).second)
        lists.push_back({ListKey::kHolders, "", endpoint.address});
    }
  } else if (object.origin == model::Origin::kCluster) {
    lists.push_back({ListKey::kHandWrittenSlices, object.key.ns, slice.service});
    lists.push_back({ListKey::kIndirectBackends});
  }
  return lists;
}

std::vector<ListKey> ListsOfIngress(const model::Object& object) {
  const auto& ingress = object.as<model::Ingress>();
  std::vector<ListKey> lists = {{ListKey::kIngresses}};
  for (std::string& host : ingress.NamedHosts()) {
    lists.push_back({ListKey::kIngressesNaming, "", std::move(host)});
  }
  for (std::string& service : ingress.TunedServices()) {
    lists.push_back({ListKey::kIngressesTuning, object.key.ns, std::move(service)});
  }
  if (ingress.IsOn("canary")) lists.push_back({ListKey::kCanaries, object.key.ns});
  return lists;
}

std::vector<ListKey> ListsOf(const model::ObjectPtr& object) {
  if (object == nullptr) return {};
  const auto& [kind, ns, name] = object->key;
  std::vector<ListKey> lists;
  const auto add = [&](ListKey list) {
    if (std::ranges::find(lists, list) == lists.end()) lists.push_back(std::move(list));
  };
  if (kind == Kind::kReferenceGrant) {
    lists.push_back({ListKey::kGrantsIn, ns});
    for (const model::Ref& from : object->as<model::ReferenceGrant>().from) {
      add({ListKey::kGrantsFrom, from.ns});
    }
  } else if (kind == Kind::kEndpointSlice) {
    return ListsOfSlice(*object);
  } else if (kind == Kind::kIngress) {
    return ListsOfIngress(*object);
  } else if (kind == Kind::kService) {
    const auto& service = object->as<model::Service>();
    for (const std::string& ip : service.cluster_ips) add({ListKey::kHolders, "", ip});
    if (object->origin == model::Origin::kCluster && !service.selects_pods) {
      add({ListKey::kIndirectBackends});
    }
  } else if (kind == Kind::kBackendTlsPolicy || kind == Kind::kBackendTrafficPolicy ||
             kind == Kind::kTelemetryPolicy) {
    for (const model::PolicyTarget& target : model::PolicyTargetsOf(object.get())) {
      add({ListKey::kDirectPolicies, ns, target.ref.name, kind});
    }
  } else if (model::StageOf(kind) == model::Stage::kPolicies) {
    for (const auto& target : policy::TargetsOf(*object))
      add({ListKey::kPolicies, target.key.ns, target.key.name, target.key.kind});
  } else if (kind == Kind::kGateway) {
    add({ListKey::kNamed, "", name, kind});
    if (object->as<model::Gateway>().is_default) {
      add({ListKey::kDefaultGateways, object->origin == model::Origin::kFile ? "" : ns});
    }
  } else if (kind == Kind::kOctopusGateway) {
    add({ListKey::kNamed, "", name, kind});
    add({ListKey::kVirtualGateways, ns});
    if (object->origin == model::Origin::kFile) add({ListKey::kVirtualGateways, ""});
    std::vector<std::string> hostnames = object->as<model::OctopusGateway>().hostnames;
    if (hostnames.empty()) hostnames.emplace_back();
    for (const std::string& hostname : hostnames) {
      add({ListKey::kVirtualGatewaysFor, ns, hostname});
      if (object->origin == model::Origin::kFile) add({ListKey::kVirtualGatewaysFor, "", hostname});
    }
  }
  return lists;
}

bool Equal(const model::ObjectPtr& a, const model::ObjectPtr& b) {
  return a == b || (a != nullptr && b != nullptr && *a == *b);
}

}  // namespace

std::optional<std::vector<ListKey>> ObjectStore::Set(model::Origin origin,
                                                     const model::ObjectKey& key,
                                                     model::ObjectPtr object, std::string refusal) {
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

  std::vector<ListKey> touched = ListsOf(old);
  for (const ListKey& list : touched) {
    std::vector<model::ObjectPtr>& members = lists_.at(list);
    std::erase(members, old);
    if (members.empty()) lists_.erase(list);
  }
  for (ListKey& list : ListsOf(winner)) {
    std::vector<model::ObjectPtr>& members = lists_[list];
    const auto precedes = [](const auto& a, const auto& b) { return model::Precedes(*a, *b); };
    members.insert(list.index == ListKey::kIngresses
                       ? members.end()
                       : std::ranges::upper_bound(members, winner, precedes),
                   winner);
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

std::vector<model::ObjectKey> ObjectStore::KeysOf(bool (*of_kind)(Kind)) const {
  std::vector<model::ObjectKey> keys;
  for (const Objects* objects : {&from_files_, &from_cluster_}) {
    for (const model::ObjectPtr& object : *objects) {
      if (of_kind(object->key.kind)) keys.push_back(object->key);
    }
  }
  return keys;
}

std::span<const model::ObjectPtr> ObjectStore::Members(const ListKey& list) const {
  const auto found = lists_.find(list);
  if (found == lists_.end()) return {};
  return found->second;
}

}  // namespace cuttle::store
