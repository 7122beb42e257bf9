#include "agent/store/state.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "agent/store/static_routes.h"
#include "agent/translate/edge.h"
#include "agent/translate/gateway_class.h"
#include "agent/translate/merge.h"
#include "agent/translate/needs.h"
#include "agent/translate/route.h"
#include "agent/translate/upstreams.h"
#include "agent/translate/virtual_gateway.h"
#include "proxy/filter/validate.h"

namespace cuttle::store {
namespace {

using model::Kind;
using model::ObjectKey;

enum class Topic : uint8_t {
  kObject,
  kTranslation,
  kList,
  kClaim,
  kConfig,
  kPolicies,
  kFilters,
  kTrouble
};

Input ObjectInput(const ObjectKey& key) { return absl::HashOf(Topic::kObject, key); }
Input TranslationInput(const ObjectKey& key) { return absl::HashOf(Topic::kTranslation, key); }
Input ListInput(const ObjectStore::List& list) { return absl::HashOf(Topic::kList, list); }
Input ClaimInput(translate::Claim claim) { return absl::HashOf(Topic::kClaim, claim); }
Input ConfigInput() { return absl::HashOf(Topic::kConfig); }
Input PoliciesInput(const ObjectKey& target) { return absl::HashOf(Topic::kPolicies, target); }
Input TroubleInput(const std::string& filter) { return absl::HashOf(Topic::kTrouble, filter); }

// An OctopusGateway's own key is that of its listeners. Its defaults are translated with the
// policies, under a name that none of those can have.
constexpr std::string_view kDefaultsPrefix = "OctopusGateway/";

ObjectKey DefaultsKey(const ObjectKey& gateway) {
  return {Kind::kOctopusPolicy, gateway.ns, absl::StrCat(kDefaultsPrefix, gateway.name)};
}

}  // namespace

// The view of one translation, which notes all that it is asked.
class State::Lookups final : public translate::View {
 public:
  Lookups(State& state, const ObjectKey& reader) : state_(state), reader_(reader) {
    ++state_.translations_;
  }

  // Files what was read. Returns false if an answer was missing: then the previous translation
  // stands, with all that it needs, until this one is run again. But a tenant can keep answers
  // missing for ever, so after a revocation this one counts, and fails closed where it lacks them.
  bool Finish() {
    for (const Input unread :
         state_.dependencies_.Record(reader_, std::move(inputs_), /*keep=*/incomplete_)) {
      state_.filters_.erase(unread);
    }
    state_.references_.Record(reader_, std::move(wanted_), /*keep=*/incomplete_);
    return !incomplete_ || state_.revoked_.contains(reader_);
  }

  [[nodiscard]] const translate::Options& options() const override { return state_.options_; }

  const model::StaticConfig& config() override {
    inputs_.push_back(ConfigInput());
    return *state_.config_;
  }

  const model::Object* Get(const ObjectKey& key) override {
    inputs_.push_back(ObjectInput(key));
    return state_.objects_.Get(key).get();
  }

  const model::Object* Fetch(const ObjectKey& key) override {
    incomplete_ |= IsAwaited(key);
    return Get(key);
  }

  bool IsAwaited(const ObjectKey& key) override {
    const model::Object* object = Get(key);
    if (!state_.cluster_ || (object != nullptr && object->origin == model::Origin::kFile))
      return false;
    if (std::ranges::find(wanted_, key) == wanted_.end()) wanted_.push_back(key);
    return !state_.references_.answered(key);
  }

  std::string_view Refusal(const ObjectKey& key) override {
    inputs_.push_back(ObjectInput(key));
    return state_.objects_.Refusal(key);
  }

  Objects GrantsIn(const std::string& ns) override {
    return Members({Kind::kReferenceGrant, ns, ""});
  }
  Objects SlicesOf(const ObjectKey& service) override {
    return Members({Kind::kEndpointSlice, service.ns, service.name});
  }
  Objects PoliciesOf(const ObjectKey& service) override {
    return Members({Kind::kBackendTlsPolicy, service.ns, service.name});
  }
  Objects PolicyObjectsOn(const ObjectKey& target) override {
    return Members(ObjectStore::List::PoliciesOn(target));
  }
  Objects Named(Kind kind, const std::string& name) override {
    return Members(ObjectStore::List::Named(kind, name));
  }
  Objects VirtualGatewaysFor(const std::string& ns, const std::string& hostname) override {
    return Members(ObjectStore::List::VirtualGatewaysFor(ns, hostname));
  }

  const translate::Parent* FindParent(const ObjectKey& key) override {
    inputs_.push_back(TranslationInput(key));
    if (key == translate::EdgeKey()) return state_.edge_ ? &*state_.edge_ : nullptr;
    const auto found = state_.groups_.find(key);
    return found != state_.groups_.end() && found->second.parent ? &*found->second.parent : nullptr;
  }

  const translate::BackendTls* FindBackendTls(const ObjectKey& policy) override {
    inputs_.push_back(TranslationInput(policy));
    const auto found = state_.policies_.find(policy);
    if (found != state_.policies_.end()) return &found->second.tls;
    incomplete_ = true;
    return nullptr;
  }

  std::vector<const translate::Policy*> PoliciesOn(const ObjectKey& target) override {
    inputs_.push_back(PoliciesInput(target));
    std::vector<const translate::Policy*> policies;
    for (const auto& object : state_.objects_.Members(ObjectStore::List::PoliciesOn(target))) {
      policies.push_back(&state_.overlay_policies_.at(object->key).policy);
    }
    return policies;
  }

  const translate::Policy* FindOverlayPolicy(const ObjectKey& policy) override {
    inputs_.push_back(TranslationInput(policy));
    const auto found = state_.overlay_policies_.find(policy);
    return found == state_.overlay_policies_.end() ? nullptr : &found->second.policy;
  }

  const translate::SharedFilters& ShareFilters(
      uint64_t key, absl::FunctionRef<std::vector<v1::Resource>()> make) override {
    inputs_.push_back(ConfigInput());
    const auto [entry, added] =
        state_.filters_.try_emplace(inputs_.emplace_back(absl::HashOf(Topic::kFilters, key)));
    if (added) entry->second = state_.CheckFilters(make());
    return entry->second;
  }

  const translate::FilterTrouble* TroubleWith(const std::string& filter) override {
    inputs_.push_back(TroubleInput(filter));
    return state_.troubles_.Find(filter);
  }

  const model::Object* FirstClaimant(translate::Claim claim) override {
    inputs_.push_back(ClaimInput(claim));
    return state_.links_.FirstClaimant(claim);
  }

 private:
  Objects Members(const ObjectStore::List& list) {
    inputs_.push_back(ListInput(list));
    return state_.objects_.Members(list);
  }

  State& state_;
  const ObjectKey& reader_;
  std::vector<Input> inputs_;
  std::vector<ObjectKey> wanted_;
  bool incomplete_ = false;
};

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
  // An OctopusGateway may bring authentication, as a policy may.
  const bool may_revoke = key.kind == Kind::kOctopusGateway ||
                          ((key.kind == Kind::kReferenceGrant || key.kind == Kind::kNamespace) &&
                           objects_.Get(key) != nullptr);
  const auto lists = objects_.Set(origin, key, std::move(object), std::move(refusal));
  if (!lists) return;
  Invalidate(ObjectInput(key));
  if (may_revoke) Revoke(ObjectInput(key));
  for (const ObjectStore::List& list : *lists) {
    Invalidate(ListInput(list));
    if (may_revoke) Revoke(ListInput(list));
  }
  if (model::InfoOf(key.kind).has_status) dirty_.insert(key);
  if (key.kind == Kind::kOctopusGateway) dirty_.insert(DefaultsKey(key));
  if (key.kind != Kind::kService) return;
  if (!reaches_.empty()) dirty_.insert(key);
  if (objects_.Get(key) != nullptr) {
    services_.insert(key);
  } else {
    services_.erase(key);
  }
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
  filters_.clear();
  Invalidate(ConfigInput());
  Revoke(ConfigInput());
}

void State::SetAck(uint64_t proxy, ProxyAck ack) {
  if (acks_.Set(proxy, std::move(ack))) {
    for (const auto& [key, group] : groups_) stale_statuses_.insert(key);
  }
  stale_statuses_.merge(std::exchange(awaiting_ack_, {}));
}

void State::SetFilterTroubles(uint64_t proxy, FilterTroubles::Report report) {
  for (const std::string& filter : troubles_.Set(proxy, std::move(report)))
    Invalidate(TroubleInput(filter));
}

ReferenceChanges State::Translate() {
  TranslateClasses();
  if (const KeySet replanned = PlanGroups(); !replanned.empty() || config_changed_) {
    MergeGroups(replanned);
    TranslateEdge();
  }
  TranslatePolicies();
  TranslateUpstreams();
  TranslateRoutes();
  TranslateNeeds();
  // A set that was once large would make every later pass over it slow.
  dirty_ = KeySet();
  revoked_ = KeySet();
  config_changed_ = false;

  ReferenceChanges changes = references_.TakeChanges();
  for (const ObjectKey& key : changes.removed) {
    objects_.Set(model::Origin::kCluster, key, nullptr, "");
  }
  return changes;
}

std::vector<ObjectKey> State::TakeDirty(Kind first, Kind last) {
  std::vector<ObjectKey> keys;
  absl::erase_if(dirty_, [&](const ObjectKey& key) {
    const bool taken = key.kind >= first && key.kind <= last;
    if (taken) keys.push_back(key);
    return taken;
  });
  return keys;
}

void State::TranslateClasses() {
  for (const ObjectKey& key : TakeDirty(Kind::kGatewayClass, Kind::kGatewayClass)) {
    const model::ObjectPtr object = objects_.Get(key);
    Lookups lookups(*this, key);
    const auto find = [&lookups](const ObjectKey& other) { return lookups.Get(other); };
    new_statuses_[key] = object ? translate::TranslateGatewayClass(*object, find) : std::nullopt;
    lookups.Finish();
  }
}

State::KeySet State::PlanGroups() {
  KeySet replanned;
  std::vector<ObjectKey> keys = TakeDirty(Kind::kGateway, Kind::kListenerSet);
  std::ranges::move(TakeDirty(Kind::kOctopusGateway, Kind::kOctopusGateway),
                    std::back_inserter(keys));
  for (const ObjectKey& key : keys) {
    Lookups lookups(*this, key);
    const model::ObjectPtr object = objects_.Get(key);
    auto plan = object ? translate::PlanListeners(object, lookups) : std::nullopt;
    translate::ClientPlan client_plan;
    if (plan) client_plan = translate::PlanClients(*plan, lookups);
    if (!lookups.Finish() || (!plan && !groups_.contains(key))) continue;
    Group& group = groups_[key];
    if (group.plan == plan && group.client_plan == client_plan) continue;
    group.client_plan = std::move(client_plan);
    group.plan = std::move(plan);
    replanned.insert(key);
  }
  return replanned;
}

// Any listener may clash with any other, so this pass is over all of them. It only compares ports
// and hostnames, and goes on only with the groups whose outcome differs.
void State::MergeGroups(const KeySet& replanned) {
  std::vector<const translate::ListenerGroup*> plans;
  for (const auto& [key, group] : groups_) {
    if (group.plan) plans.push_back(&*group.plan);
  }
  std::map<ObjectKey, translate::Merged> outcomes =
      translate::Merge(std::move(plans), config_->gateway);
  std::vector<translate::SocketUser> users;
  for (const auto& [key, merged] : outcomes) {
    const Group& group = groups_.at(key);
    users.push_back({&*group.plan, &merged, group.client_plan});
  }
  translate::ShareSockets(config_->gateway, users);

  auto user = users.begin();
  for (auto& [key, group] : groups_) {
    std::optional<translate::Merged> merged;
    std::vector<translate::ListenerClients> clients;
    if (auto outcome = outcomes.extract(key)) {
      merged = std::move(outcome.mapped());
      clients = std::move(user++->plan.listeners);
    }
    if (merged == group.merged && clients == group.clients && !replanned.contains(key) &&
        !config_changed_)
      continue;
    group.merged = std::move(merged);
    group.clients = std::move(clients);
    stale_statuses_.insert(key);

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
  std::erase_if(groups_, [](const auto& entry) { return !entry.second.plan; });
}

void State::TranslateEdge() {
  std::vector<translate::ParentListener> joined;
  for (const auto& [key, group] : groups_) {
    joined.insert(joined.end(), group.on_edge.begin(), group.on_edge.end());
  }
  translate::EdgeResult result = translate::TranslateEdge(*config_, std::move(joined));
  resources_.Replace(std::nullopt, std::move(result.resources));
  if (result.parent == edge_) return;
  edge_ = std::move(result.parent);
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
    const auto old = policies_.extract(key);
    if (!old || !result || old.mapped().tls != result->tls) Invalidate(TranslationInput(key));
    if (result) policies_[key] = *std::move(result);
    stale_statuses_.insert(key);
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
  stale_statuses_.insert(key);

  const auto old = overlay_policies_.extract(key);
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
  if (result) overlay_policies_[key] = *std::move(result);
}

void State::TranslateVirtualGateway(const ObjectKey& reader) {
  const ObjectKey key{Kind::kOctopusGateway, reader.ns, reader.name.substr(kDefaultsPrefix.size())};
  Lookups lookups(*this, reader);
  translate::VirtualGatewayResult result;
  virtual_gateways_.erase(key);
  if (const model::ObjectPtr object = objects_.Get(key)) {
    result = translate::TranslateVirtualGateway(*object, lookups);
    virtual_gateways_[key] = std::move(result.status);
  }
  lookups.Finish();
  SetOutput(reader, std::move(result.output));
  stale_statuses_.insert(key);
}

void State::TranslateUpstreams() {
  for (const ObjectKey& key : TakeDirty(Kind::kOctopusUpstream, Kind::kOctopusUpstream)) {
    const model::ObjectPtr object = objects_.Get(key);
    new_statuses_[key] =
        object ? std::optional(translate::TranslateUpstream(*object)) : std::nullopt;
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
      new_statuses_[key] = std::move(result.status);
      links_.Replace(key, std::move(object), std::move(result.links), effects);
    }
    for (const translate::Claim claim : effects.claims) Invalidate(ClaimInput(claim));
    if (!effects.reordered) {
      for (const auto& [key, object] : routes) dirty_.erase(key);
    }
    stale_statuses_.merge(effects.statuses);
  }
}

void State::TranslateNeeds() {
  if (std::vector<translate::Reach> reaches = links_.Reaches(); reaches != reaches_) {
    reaches_ = std::move(reaches);
    dirty_.insert(services_.begin(), services_.end());
  }
  for (const ObjectKey& key : TakeDirty(Kind::kService, Kind::kConfigMap)) {
    Lookups lookups(*this, key);
    std::vector<v1::Resource> resources;
    if (!reaches_.empty() && services_.contains(key)) {
      resources = translate::TranslateAliases(key, reaches_, lookups);
    }
    if (const auto needs = needs_.find(key); needs != needs_.end()) {
      for (const auto& [need, count] : needs->second) {
        if (auto resource = translate::TranslateNeed(need, lookups)) {
          resources.push_back(*std::move(resource));
        }
      }
    }
    lookups.Finish();
    resources_.Replace(key, std::move(resources));
  }
}

translate::SharedFilters State::CheckFilters(std::vector<v1::Resource> resources) {
  translate::SharedFilters filters;
  for (v1::Resource& resource : resources) {
    ++validations_;
    filters.status.Update(filter::Validate(resource.filter(), options_.filter_dirs));
    filters.resources.push_back(std::make_shared<const v1::Resource>(std::move(resource)));
  }
  return filters;
}

void State::SetOutput(const ObjectKey& source, translate::Output output) {
  resources_.Replace(source, std::move(output.resources), std::move(output.shared));
  // Counting up first keeps a need that stays from looking new.
  for (const translate::Need& need : output.needs) {
    if (++needs_[need.object][need] == 1) dirty_.insert(need.object);
  }
  if (const auto old = needs_by_source_.extract(source)) {
    for (const translate::Need& need : old.mapped()) {
      std::map<translate::Need, int>& counts = needs_.at(need.object);
      if (--counts.at(need) > 0) continue;
      counts.erase(need);
      if (counts.empty()) needs_.erase(need.object);
      dirty_.insert(need.object);
    }
  }
  if (!output.needs.empty()) needs_by_source_[source] = std::move(output.needs);
}

std::optional<ResourceChanges> State::CommitResources() { return resources_.Commit(); }

std::optional<model::Status> State::SummaryStatus(const ObjectKey& key) {
  if (const auto policy = policies_.find(key); policy != policies_.end()) {
    return translate::PolicyStatus(policy->second, links_.GatewaysUsing(key));
  }
  if (const auto policy = overlay_policies_.find(key); policy != overlay_policies_.end()) {
    return translate::OverlayPolicyStatus(policy->second, links_.UsesOf(key));
  }
  std::optional<model::Status> defaults;
  if (const auto gateway = virtual_gateways_.find(key); gateway != virtual_gateways_.end()) {
    defaults = gateway->second;
  }
  awaiting_ack_.erase(key);
  const auto found = groups_.find(key);
  if (found == groups_.end() || !found->second.merged) return defaults;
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
    state.attached_routes = links_.AttachedRoutes(listener.resource);
  }
  const model::Status status = translate::GroupStatus(*group.plan, *group.merged, states);
  return defaults ? translate::WithProxies(*std::move(defaults), status) : status;
}

StatusChanges State::CommitStatuses() {
  for (const ObjectKey& key : std::exchange(stale_statuses_, {})) {
    new_statuses_[key] = SummaryStatus(key);
  }
  StatusChanges changes;
  for (auto& [key, status] : std::exchange(new_statuses_, {})) {
    if (!status) {
      if (statuses_.erase(key) > 0) changes.removed.push_back(key);
    } else if (model::Status& known = statuses_[key]; known != *status) {
      known = *status;
      changes.changed.push_back(*std::move(status));
    }
  }
  return changes;
}

bool State::empty() const {
  return objects_.empty() && dependencies_.empty() && groups_.empty() && policies_.empty() &&
         overlay_policies_.empty() && virtual_gateways_.empty() && filters_.empty() &&
         services_.empty() && links_.empty() && needs_by_source_.empty() && needs_.empty() &&
         resources_.empty() && awaiting_ack_.empty() && statuses_.empty();
}

}  // namespace cuttle::store
