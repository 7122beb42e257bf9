#include "agent/store/state.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/store/inputs.h"
#include "agent/store/lookups.h"
#include "agent/store/static_routes.h"
#include "agent/translate/core/backends/resource_refs.h"
#include "agent/translate/core/listeners/edge.h"
#include "agent/translate/core/listeners/merge.h"
#include "agent/translate/core/routes/result.h"
#include "agent/translate/gateway_api/gateway_class.h"
#include "agent/translate/octopus/gateway.h"
#include "agent/translate/octopus/upstreams.h"

namespace cuttle::store {
namespace {

using model::Kind;
using model::ObjectKey;

// An OctopusGateway's own key is that of its listeners. Its defaults are translated with the
// policies, under a name that none of those can have.
constexpr std::string_view kDefaultsPrefix = "OctopusGateway/";

ObjectKey DefaultsKey(const ObjectKey& gateway) {
  return {Kind::kOctopusPolicy, gateway.ns, absl::StrCat(kDefaultsPrefix, gateway.name)};
}

}  // namespace

State::State(translate::Options options, bool cluster)
    : options_(std::move(options)), cluster_(cluster) {}

void State::Set(model::Origin origin, const ObjectKey& key, model::ObjectPtr object,
                std::string refusal) {
  if (origin == model::Origin::kCluster && model::InfoOf(key.kind).on_demand) {
    const bool awaited = !references_.answered(key);
    if (!references_.Answer(key)) return;
    // Even "absent", which changes no object, ends the wait.
    if (awaited) Invalidate(ObjectInput(key));
  }
  const bool expired = object != nullptr && !refusal.empty();
  // An OctopusGateway may bring authentication, as a policy may.
  const bool may_revoke = expired || key.kind == Kind::kOctopusGateway ||
                          ((key.kind == Kind::kReferenceGrant || key.kind == Kind::kNamespace) &&
                           objects_.Get(key) != nullptr);
  const auto lists = objects_.Set(origin, key, std::move(object), std::move(refusal));
  if (!lists) return;
  // A Service may now lead to where its namespace must not.
  const bool redirects = std::ranges::count(*lists, ObjectStore::List::IndirectBackends()) > 0;
  const auto touch = [&](Input input) {
    Invalidate(input);
    if (may_revoke || redirects) Revoke(input);
  };
  touch(ObjectInput(key));
  for (const ObjectStore::List& list : *lists) touch(ListInput(list));
  if (model::InfoOf(key.kind).has_status) MarkDirty(key);
  if (key.kind == Kind::kOctopusGateway) MarkDirty(DefaultsKey(key));
  if (key.kind == Kind::kService && !reaches_.empty()) MarkDirty(key);
}

void State::SetConfig(const model::ConfigPtr& config) {
  auto settings = std::make_shared<model::StaticConfig>(*config);
  const std::map<ObjectKey, model::ObjectPtr> routes =
      AsObjects(std::exchange(settings->routes, {}));
  for (const ObjectKey& key : std::exchange(static_routes_, {})) {
    if (!routes.contains(key)) Set(model::Origin::kFile, key, nullptr);
  }
  for (const auto& [key, route] : routes)
    Set(model::Origin::kFile, static_routes_.emplace_back(key), route);

  if (*settings == *config_) return;
  config_ = std::move(settings);
  config_changed_ = true;
  filters_.Clear();
  Invalidate(ConfigInput());
  Revoke(ConfigInput());
}

void State::SetAck(uint64_t proxy, ProxyAck ack) { statuses_.SetAck(proxy, std::move(ack)); }

void State::SetFilterFailures(uint64_t proxy, FilterFailures::Report report) {
  for (const std::string& filter : filter_failures_.Set(proxy, std::move(report)))
    Invalidate(FailureInput(filter));
}

bool State::IsUsed(const ObjectKey& key) const {
  bool used = false;
  dependencies_.ForEachReader(ObjectInput(key), [&used](const ObjectKey&) { used = true; });
  return used;
}

ReferenceChanges State::PlanListeners() {
  TranslateClasses();
  PlanGroups();
  return TakeReferenceChanges();
}

ReferenceChanges State::Translate() {
  TranslateClasses();
  PlanGroups();
  if (!replanned_.empty() || config_changed_) {
    MergeGroups();
    TranslateEdge();
  }
  TranslatePolicies();
  TranslateUpstreams();
  TranslateRoutes();
  TranslateNeeds();
  // A set that was once large would make every later pass over it slow.
  dirty_ = {};
  revoked_ = KeySet();
  replanned_ = KeySet();
  config_changed_ = false;
  return TakeReferenceChanges();
}

ReferenceChanges State::TakeReferenceChanges() {
  ReferenceChanges changes = references_.TakeChanges();
  for (const ObjectKey& key : changes.removed) {
    objects_.Set(model::Origin::kCluster, key, nullptr, "");
  }
  return changes;
}

void State::Invalidate(Input input) {
  dependencies_.ForEachReader(input, [this](const ObjectKey& reader) { MarkDirty(reader); });
}

void State::Revoke(Input input) {
  dependencies_.ForEachReader(input, [this](const ObjectKey& reader) { revoked_.insert(reader); });
}

std::vector<ObjectKey> State::TakeDirty(Kind first, Kind last) {
  std::vector<ObjectKey> keys;
  for (auto kind = static_cast<size_t>(first); kind <= static_cast<size_t>(last); ++kind) {
    const KeySet taken = std::exchange(dirty_[kind], {});
    keys.insert(keys.end(), taken.begin(), taken.end());
  }
  return keys;
}

void State::TranslateClasses() {
  for (const ObjectKey& key : TakeDirty(Kind::kGatewayClass, Kind::kGatewayClass)) {
    const model::ObjectPtr object = objects_.Get(key);
    Lookups lookups(*this, key);
    const auto find = [&lookups](const ObjectKey& other) { return lookups.Get(other); };
    statuses_.Set(key, object ? translate::TranslateGatewayClass(*object, find) : std::nullopt);
    lookups.Finish();
  }
}

void State::PlanGroups() {
  std::vector<ObjectKey> keys = TakeDirty(Kind::kGateway, Kind::kListenerSet);
  std::ranges::move(TakeDirty(Kind::kOctopusGateway, Kind::kOctopusGateway),
                    std::back_inserter(keys));
  for (const ObjectKey& key : keys) {
    Lookups lookups(*this, key);
    const model::ObjectPtr object = objects_.Get(key);
    auto plan = object ? translate::PlanListeners(object, lookups) : std::nullopt;
    translate::ClientPlan client_plan;
    if (plan) client_plan = translate::PlanClients(*plan, lookups);
    if (!lookups.Finish() || (!plan && !results_.groups.contains(key))) continue;
    Group& group = results_.groups[key];
    if (group.plan == plan && group.client_plan == client_plan) continue;
    group.client_plan = std::move(client_plan);
    group.plan = std::move(plan);
    replanned_.insert(key);
  }
}

// Any listener may clash with any other, so this pass is over all of them. It only compares ports
// and hostnames, and goes on only with the groups whose outcome differs.
void State::MergeGroups() {
  std::vector<const translate::ListenerGroup*> plans;
  for (const auto& [key, group] : results_.groups) {
    if (group.plan) plans.push_back(&*group.plan);
  }
  std::map<ObjectKey, translate::Merged> outcomes = translate::Merge(plans, config_->gateway);
  std::vector<translate::SocketUser> users;
  for (const auto& [key, merged] : outcomes) {
    const Group& group = results_.groups.at(key);
    users.push_back({&*group.plan, &merged, group.client_plan});
  }
  translate::ShareSockets(config_->gateway, users);

  auto user = users.begin();
  for (auto& [key, group] : results_.groups) {
    std::optional<translate::Merged> merged;
    std::vector<translate::ListenerClients> clients;
    if (auto outcome = outcomes.extract(key)) {
      merged = std::move(outcome.mapped());
      clients = std::move(user++->plan.listeners);
    }
    if (merged == group.merged && clients == group.clients && !replanned_.contains(key) &&
        !config_changed_)
      continue;
    group.merged = std::move(merged);
    group.clients = std::move(clients);
    statuses_.MarkStale(key);

    std::optional<translate::Parent> parent;
    translate::GroupResult result;
    group.on_edge.clear();
    if (group.merged) {
      result = translate::TranslateGroup(*group.plan, *group.merged, options_);
      translate::SetClients(group.clients, result);
      group.on_edge = translate::JoinEdge(config_->gateway, result);
      parent = std::move(result.parent);
    }
    SetOutput(key, std::move(result.output));
    if (parent != group.parent) {
      Invalidate(TranslationInput(key));
      if (group.parent) Revoke(TranslationInput(key));
    }
    group.parent = std::move(parent);
  }
  std::erase_if(results_.groups, [](const auto& entry) { return !entry.second.plan; });
}

void State::TranslateEdge() {
  std::vector<translate::ParentListener> joined;
  for (const auto& [key, group] : results_.groups) {
    joined.insert(joined.end(), group.on_edge.begin(), group.on_edge.end());
  }
  translate::EdgeResult result = translate::TranslateEdge(*config_, std::move(joined));
  resources_.Replace(std::nullopt, std::move(result.resources));
  if (result.parent == results_.edge) return;
  results_.edge = std::move(result.parent);
  Invalidate(TranslationInput(translate::EdgeKey()));
  Revoke(TranslationInput(translate::EdgeKey()));
}

void State::TranslatePolicies() {
  for (const ObjectKey& key : TakeDirty(Kind::kBackendTlsPolicy, Kind::kBackendTlsPolicy)) {
    Lookups lookups(*this, key);
    std::optional<translate::PolicyResult> result;
    if (const model::ObjectPtr object = objects_.Get(key)) {
      result = translate::TranslateBackendTlsPolicy(*object, lookups);
    }
    if (!lookups.Finish()) continue;
    const auto old = results_.policies.extract(key);
    if (!old || !result || old.mapped().tls != result->tls) Invalidate(TranslationInput(key));
    if (result) results_.policies[key] = *std::move(result);
    statuses_.MarkStale(key);
  }
  for (const ObjectKey& key : TakeDirty(Kind::kTrafficPolicy, Kind::kOctopusPolicy)) {
    if (key.name.starts_with(kDefaultsPrefix)) {
      TranslateVirtualGateway(key);
    } else {
      TranslateOverlayPolicy(key);
    }
  }
}

void State::TranslateOverlayPolicy(const ObjectKey& key) {
  Lookups lookups(*this, key);
  std::optional<translate::OverlayPolicyResult> result;
  if (const model::ObjectPtr object = objects_.Get(key)) {
    result = translate::TranslateOverlayPolicy(*object, lookups);
  }
  lookups.Finish();
  statuses_.MarkStale(key);

  const auto old = results_.overlay_policies.extract(key);
  if (!old || !result || old.mapped().policy != result->policy) {
    std::vector<Input> inputs = {TranslationInput(key)};
    for (const auto* side : {old ? &old.mapped() : nullptr, result ? &*result : nullptr}) {
      if (side == nullptr) continue;
      for (const auto& target : side->policy.targets) inputs.push_back(PoliciesInput(target.key));
    }
    // A route that waits for something else must not go on without the policy meanwhile.
    for (const Input input : inputs) {
      Invalidate(input);
      Revoke(input);
    }
  }
  if (result) results_.overlay_policies[key] = *std::move(result);
}

void State::TranslateVirtualGateway(const ObjectKey& reader) {
  const ObjectKey key{Kind::kOctopusGateway, reader.ns, reader.name.substr(kDefaultsPrefix.size())};
  Lookups lookups(*this, reader);
  translate::VirtualGatewayResult result;
  results_.virtual_gateways.erase(key);
  if (const model::ObjectPtr object = objects_.Get(key)) {
    result = translate::TranslateVirtualGateway(*object, lookups);
    results_.virtual_gateways[key] = std::move(result.status);
  }
  lookups.Finish();
  SetOutput(reader, std::move(result.output));
  statuses_.MarkStale(key);
}

void State::TranslateUpstreams() {
  for (const ObjectKey& key : TakeDirty(Kind::kOctopusUpstream, Kind::kOctopusUpstream)) {
    Lookups lookups(*this, key);
    const model::ObjectPtr object = objects_.Get(key);
    statuses_.Set(
        key, object ? std::optional(translate::TranslateUpstream(*object, lookups)) : std::nullopt);
    lookups.Finish();
  }
}

// A route depends on the claims of those with precedence over it. So they go first, and another
// round is needed only for routes that were not in this one.
void State::TranslateRoutes() {
  while (true) {
    std::vector<std::pair<ObjectKey, model::ObjectPtr>> routes;
    std::vector<ObjectKey> keys = TakeDirty(Kind::kHttpRoute, Kind::kOctopusRoute);
    std::ranges::move(TakeDirty(Kind::kStaticRoute, Kind::kStaticRoute), std::back_inserter(keys));
    for (ObjectKey& key : keys) {
      model::ObjectPtr object = objects_.Get(key);
      routes.emplace_back(std::move(key), std::move(object));
    }
    if (routes.empty()) return;
    std::ranges::sort(routes, [](const auto& a, const auto& b) {
      return a.second && b.second ? model::Outranks(*a.second, *b.second) : !a.second && b.second;
    });

    RouteLinks::Effects effects;
    for (auto& [key, object] : routes) {
      Lookups lookups(*this, key);
      translate::RouteResult result;
      if (object) {
        result = model::IsRoute(key.kind) ? translate::TranslateRoute(*object, lookups)
                                          : translate::TranslateOctopusRoute(*object, lookups);
      }
      if (!lookups.Finish()) continue;
      SetOutput(key, std::move(result.output));
      statuses_.Set(key, std::move(result.status));
      results_.links.Replace(key, std::move(object), std::move(result.links), effects);
    }
    for (const translate::Claim claim : effects.claims) Invalidate(ClaimInput(claim));
    if (!effects.reordered) {
      for (const auto& [key, object] : routes) DirtyOf(key.kind).erase(key);
    }
    for (const ObjectKey& key : effects.statuses) statuses_.MarkStale(key);
  }
}

void State::TranslateNeeds() {
  if (std::vector<translate::Reach> reaches = results_.links.Reaches(); reaches != reaches_) {
    reaches_ = std::move(reaches);
    for (const ObjectKey& service : objects_.KeysOf(Kind::kService)) MarkDirty(service);
  }
  for (const ObjectKey& key : TakeDirty(Kind::kService, Kind::kConfigMap)) {
    Lookups lookups(*this, key);
    std::vector<v1::Resource> resources;
    if (!reaches_.empty() && key.kind == Kind::kService && objects_.Get(key) != nullptr) {
      resources = translate::TranslateAliases(key, reaches_, lookups);
    }
    for (auto need = needs_.lower_bound({key}); need != needs_.end() && need->first.object == key;
         ++need) {
      if (auto resource = translate::TranslateNeed(need->first, lookups)) {
        resources.push_back(*std::move(resource));
      }
    }
    lookups.Finish();
    resources_.Replace(key, std::move(resources));
  }
}

void State::SetOutput(const ObjectKey& source, translate::Output output) {
  resources_.Replace(source, std::move(output.resources), output.shared);
  // Counting up first keeps a need that stays from looking new.
  for (const translate::Need& need : output.needs) {
    if (++needs_[need] == 1) MarkDirty(need.object);
  }
  if (const auto old = needs_by_source_.extract(source)) {
    for (const translate::Need& need : old.mapped()) {
      if (--needs_.at(need) > 0) continue;
      needs_.erase(need);
      MarkDirty(need.object);
    }
  }
  if (!output.needs.empty()) needs_by_source_[source] = std::move(output.needs);
}

std::optional<ResourceChanges> State::CommitResources() { return resources_.Commit(); }

StatusChanges State::CommitStatuses() { return statuses_.Commit(); }

bool State::empty() const {
  return objects_.empty() && dependencies_.empty() && results_.empty() && filters_.empty() &&
         needs_by_source_.empty() && needs_.empty() && resources_.empty() && statuses_.empty();
}

}  // namespace cuttle::store
