#include "agent/store/stages.h"

#include <algorithm>
#include <utility>

#include "agent/store/inputs.h"
#include "agent/store/lookups.h"
#include "agent/translate/core/backends/resource_refs.h"
#include "agent/translate/core/listeners/edge.h"
#include "agent/translate/core/listeners/merge.h"
#include "agent/translate/translators.h"

namespace cuttle::store {
namespace {

using model::ObjectKey;
using model::Stage;
using translate::TranslatorFor;

}  // namespace

void Stages::SetObject(model::Origin origin, const ObjectKey& key, model::ObjectPtr object,
                       std::string refusal) {
  const model::KindInfo& kind = model::InfoOf(key.kind);
  const bool expired = object != nullptr && !refusal.empty();
  const bool withdraws = (kind.permits || kind.derived) && store_.objects.Get(key) != nullptr;
  const auto lists = store_.objects.Set(origin, key, std::move(object), std::move(refusal));
  if (!lists) return;
  // A Service may now lead to where its namespace must not.
  const bool redirects = std::ranges::count(*lists, ListKey{ListKey::kIndirectBackends}) > 0;
  // Defaults may bring authentication, as a policy may.
  const bool revoke = expired || withdraws || redirects || translate::HasGatewayDefaults(key.kind);
  scheduler_.Invalidate(ObjectInput(key), revoke);
  for (const ListKey& list : *lists) scheduler_.Invalidate(ListInput(list), revoke);
  ScheduleTranslations(key);
  if (const model::ObjectPtr now = store_.objects.Get(key)) ScheduleDerivations(now.get());
}

void Stages::OnConfigChanged() {
  config_changed_ = true;
  ScheduleDerivations(nullptr);
}

// One that has run before follows its inputs.
void Stages::ScheduleDerivations(const model::Object* object) {
  for (ObjectKey& key : translate::DerivationsFor(object)) {
    const Task task{Stage::kDerivation, std::move(key)};
    if (!scheduler_.HasInputs(task)) scheduler_.Schedule(task);
  }
}

void Stages::ScheduleTranslations(const ObjectKey& key) {
  const Stage stage = model::StageOf(key.kind);
  if (stage == Stage::kNone) return;
  // What is referred to already has a task that has read it. But any object may get an alias.
  if (stage == Stage::kResourceRefs &&
      (!translate::HasAliases(key.kind) || dynamic_backends_.empty()))
    return;
  scheduler_.Schedule({stage, key});
  if (translate::HasPreRouting(key.kind)) scheduler_.Schedule({Stage::kPreRouting, key});
  if (translate::HasGatewayDefaults(key.kind)) scheduler_.Schedule({Stage::kGatewayDefaults, key});
}

void Stages::RunAll() {
  PlanListeners();
  if (!replanned_.empty() || config_changed_) {
    MergeListeners();
    TranslateEdge();
    // A set that was once large would make every later pass over it slow.
    replanned_ = decltype(replanned_)();
    config_changed_ = false;
  }
  TranslateBackends();
  TranslatePolicies();
  TranslateGatewayDefaults();
  TranslateStatuses();
  TranslatePreRouting();
  TranslateRoutes();
  TranslateResourceRefs();
  scheduler_.ForgetRevocations();
}

std::vector<Task> Stages::Take(Stage stage) {
  std::vector<Task> tasks = scheduler_.Take(stage);
  tasks_run_ += tasks.size();
  return tasks;
}

// A derivation may read what another gives, so there may be several rounds.
void Stages::DeriveObjects() {
  for (std::vector<Task> tasks; !(tasks = Take(Stage::kDerivation)).empty();) {
    for (const Task& task : tasks) {
      Lookups lookups(store_, scheduler_, task);
      std::optional<std::vector<model::Object>> objects = translate::Derive(task.key, lookups);
      if (!objects) {
        Lookups(store_, scheduler_, task).Finish();
        SetDerived(task, {});
      } else if (lookups.Finish()) {
        SetDerived(task, *std::move(objects));
      }
    }
  }
}

void Stages::SetDerived(const Task& task, std::vector<model::Object> objects) {
  absl::flat_hash_map<ObjectKey, model::Origin> now;
  for (const model::Object& object : objects) now[object.key] = object.origin;
  if (const auto before = derived_.extract(task)) {
    for (const auto& [key, origin] : before.mapped()) {
      if (!now.contains(key) || now[key] != origin) SetObject(origin, key, nullptr);
    }
  }
  for (model::Object& object : objects) {
    const auto shared = std::make_shared<const model::Object>(std::move(object));
    SetObject(shared->origin, shared->key, shared);
  }
  if (!now.empty()) derived_[task] = std::move(now);
}

void Stages::PlanListeners() {
  DeriveObjects();
  for (const Task& task : Take(Stage::kListeners)) {
    const ObjectKey& key = task.key;
    Lookups lookups(store_, scheduler_, task);
    std::optional<translate::ListenerGroup> plan;
    if (const model::ObjectPtr object = store_.objects.Get(key)) {
      plan = TranslatorFor<translate::GatewayTranslator>(key).listeners(object, lookups);
    }
    translate::ClientPlan client_plan;
    if (plan) client_plan = translate::PlanClients(*plan, lookups);
    if (!lookups.Finish() || (!plan && !store_.results.groups.contains(key))) continue;
    Group& group = store_.results.groups[key];
    if (group.plan == plan && group.client_plan == client_plan) continue;
    group.client_plan = std::move(client_plan);
    group.plan = std::move(plan);
    replanned_.insert(key);
  }
}

// Any listener may clash with any other, so this pass is over all of them. It only compares ports
// and hostnames, and goes on only with the groups whose outcome differs.
void Stages::MergeListeners() {
  std::vector<const translate::ListenerGroup*> plans;
  for (const auto& [key, group] : store_.results.groups) {
    if (group.plan) plans.push_back(&*group.plan);
  }
  std::map<ObjectKey, translate::MergedGroup> outcomes =
      translate::Merge(plans, store_.config->gateway);
  std::vector<translate::SocketUser> users;
  for (const auto& [key, merged] : outcomes) {
    const Group& group = store_.results.groups.at(key);
    users.push_back({&*group.plan, &merged, group.client_plan});
  }
  translate::ShareSockets(store_.config->gateway, users);

  auto user = users.begin();
  for (auto& [key, group] : store_.results.groups) {
    std::optional<translate::MergedGroup> merged;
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
    store_.statuses.MarkStale(key);

    std::optional<translate::Parent> parent;
    translate::GroupResult result;
    group.on_edge.clear();
    if (group.merged) {
      result = translate::TranslateGroup(*group.plan, *group.merged, store_.options);
      translate::SetClients(group.clients, result);
      group.on_edge = translate::JoinEdge(store_.config->gateway, result);
      parent = std::move(result.parent);
    }
    SetOutput({Stage::kListeners, key}, std::move(result.output));
    if (parent != group.parent) {
      scheduler_.Invalidate(TranslationInput(key), /*revoke=*/group.parent.has_value());
    }
    group.parent = std::move(parent);
  }
  std::erase_if(store_.results.groups, [](const auto& entry) { return !entry.second.plan; });
}

void Stages::TranslateEdge() {
  std::vector<translate::ParentListener> joined;
  for (const auto& [key, group] : store_.results.groups) {
    joined.insert(joined.end(), group.on_edge.begin(), group.on_edge.end());
  }
  translate::EdgeResult result = translate::TranslateEdge(*store_.config, std::move(joined));
  store_.resources.Replace(std::nullopt, std::move(result.output.resources));
  if (result.parent == store_.results.edge) return;
  store_.results.edge = std::move(result.parent);
  scheduler_.Invalidate(TranslationInput(translate::EdgeKey()), /*revoke=*/true);
}

void Stages::TranslateBackends() {
  for (const Task& task : Take(Stage::kBackends)) {
    const ObjectKey& key = task.key;
    Lookups lookups(store_, scheduler_, task);
    std::optional<translate::BackendResult> result;
    if (const model::ObjectPtr object = store_.objects.Get(key)) {
      result = TranslatorFor<translate::BackendTranslator>(key)(*object, lookups);
    }
    if (!lookups.Finish()) continue;
    const auto old = store_.results.backends.extract(key);
    if (!old || !result || old.mapped().form != result->form)
      scheduler_.Invalidate(TranslationInput(key));
    if (result) store_.results.backends[key] = *std::move(result);
    store_.statuses.MarkStale(key);
  }
}

void Stages::TranslatePolicies() {
  for (const Task& task : Take(Stage::kPolicies)) {
    const ObjectKey& key = task.key;
    Lookups lookups(store_, scheduler_, task);
    std::optional<translate::OverlayPolicyResult> result;
    if (const model::ObjectPtr object = store_.objects.Get(key)) {
      result = TranslatorFor<translate::PolicyTranslator>(key).translate(*object, lookups);
    }
    lookups.Finish();
    store_.statuses.MarkStale(key);

    const auto old = store_.results.policies.extract(key);
    if (!old || !result || old.mapped().policy != result->policy) {
      // A route that waits for something else must not go on without the policy meanwhile.
      scheduler_.Invalidate(TranslationInput(key), /*revoke=*/true);
      for (const auto* side : {old ? &old.mapped() : nullptr, result ? &*result : nullptr}) {
        if (side == nullptr) continue;
        for (const auto& target : side->policy.targets) {
          scheduler_.Invalidate(PoliciesInput(target.key), /*revoke=*/true);
        }
      }
    }
    if (result) store_.results.policies[key] = *std::move(result);
  }
}

void Stages::TranslateGatewayDefaults() {
  for (const Task& task : Take(Stage::kGatewayDefaults)) {
    const ObjectKey& key = task.key;
    Lookups lookups(store_, scheduler_, task);
    translate::VirtualGatewayResult result;
    store_.results.gateway_defaults.erase(key);
    if (const model::ObjectPtr object = store_.objects.Get(key)) {
      result = TranslatorFor<translate::GatewayTranslator>(key).defaults(*object, lookups);
      store_.results.gateway_defaults[key] = std::move(result.status);
    }
    lookups.Finish();
    SetOutput(task, std::move(result.output));
    store_.statuses.MarkStale(key);
  }
}

void Stages::TranslateStatuses() {
  for (const Task& task : Take(Stage::kStatus)) {
    Lookups lookups(store_, scheduler_, task);
    const model::ObjectPtr object = store_.objects.Get(task.key);
    const auto translator = TranslatorFor<translate::StatusTranslator>(task.key);
    store_.statuses.Set(task.key, object ? translator(*object, lookups) : std::nullopt);
    lookups.Finish();
  }
}

void Stages::TranslatePreRouting() {
  RouteLinks::Effects effects;
  for (const Task& task : Take(Stage::kPreRouting)) {
    const ObjectKey& key = task.key;
    Lookups lookups(store_, scheduler_, task);
    translate::PreRoutingResult result;
    model::ObjectPtr object = store_.objects.Get(key);
    if (object)
      result = TranslatorFor<translate::GatewayTranslator>(key).pre_routing(*object, lookups);
    if (!lookups.Finish()) continue;
    SetOutput(task, std::move(result.output));
    store_.results.links.Replace(key, std::move(object), std::move(result.links), effects);
    if (const auto group = store_.results.groups.find(key); group != store_.results.groups.end()) {
      group->second.findings = std::move(result.findings);
      effects.statuses.insert(key);
    }
  }
  for (const ObjectKey& key : effects.statuses) store_.statuses.MarkStale(key);
}

// A route depends on the claims of those with precedence over it. So they go first, and another
// round is needed only for routes that were not in this one.
void Stages::TranslateRoutes() {
  while (true) {
    std::vector<std::pair<Task, model::ObjectPtr>> routes;
    for (Task& task : Take(Stage::kRoutes)) {
      model::ObjectPtr object = store_.objects.Get(task.key);
      routes.emplace_back(std::move(task), std::move(object));
    }
    if (routes.empty()) return;
    std::ranges::sort(routes, [](const auto& a, const auto& b) {
      return a.second && b.second ? model::Outranks(*a.second, *b.second) : !a.second && b.second;
    });

    RouteLinks::Effects effects;
    for (auto& [task, object] : routes) {
      Lookups lookups(store_, scheduler_, task);
      translate::RouteResult result;
      if (object) result = TranslatorFor<translate::RouteTranslator>(task.key)(*object, lookups);
      if (!lookups.Finish()) continue;
      SetOutput(task, std::move(result.output));
      store_.statuses.Set(task.key, std::move(result.status));
      store_.results.links.Replace(task.key, std::move(object), std::move(result.links), effects);
    }
    for (const translate::Claim& claim : effects.claims) scheduler_.Invalidate(ClaimInput(claim));
    if (!effects.reordered) {
      for (const auto& [task, object] : routes) scheduler_.Cancel(task);
    }
    for (const ObjectKey& key : effects.statuses) store_.statuses.MarkStale(key);
  }
}

void Stages::TranslateResourceRefs() {
  if (std::vector<translate::ServicePattern> patterns = store_.results.links.DynamicBackends();
      patterns != dynamic_backends_) {
    dynamic_backends_ = std::move(patterns);
    for (const ObjectKey& key : store_.objects.KeysOf(translate::HasAliases)) {
      scheduler_.Schedule({Stage::kResourceRefs, key});
    }
  }
  for (const Task& task : Take(Stage::kResourceRefs)) {
    const ObjectKey& key = task.key;
    Lookups lookups(store_, scheduler_, task);
    std::vector<v1::Resource> resources;
    if (!dynamic_backends_.empty() && translate::HasAliases(key.kind) &&
        store_.objects.Get(key) != nullptr) {
      resources = TranslatorFor<translate::ResourceRefTranslator>(key).aliases(
          key, dynamic_backends_, lookups);
    }
    for (auto ref = refs_.lower_bound({key}); ref != refs_.end() && ref->first.object == key;
         ++ref) {
      if (auto resource = translate::TranslateResourceRef(ref->first, lookups)) {
        resources.push_back(*std::move(resource));
      }
    }
    lookups.Finish();
    store_.resources.Replace(task, std::move(resources));
  }
}

void Stages::SetOutput(const Task& task, translate::Output output) {
  store_.resources.Replace(task, std::move(output.resources), output.shared);
  // Counting up first keeps a reference that stays from looking new.
  for (const translate::ResourceRef& ref : output.refs) {
    if (++refs_[ref] == 1) scheduler_.Schedule({Stage::kResourceRefs, ref.object});
  }
  if (const auto old = refs_by_task_.extract(task)) {
    for (const translate::ResourceRef& ref : old.mapped()) {
      if (--refs_.at(ref) > 0) continue;
      refs_.erase(ref);
      scheduler_.Schedule({Stage::kResourceRefs, ref.object});
    }
  }
  if (!output.refs.empty()) refs_by_task_[task] = std::move(output.refs);
}

}  // namespace cuttle::store
