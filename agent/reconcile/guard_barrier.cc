#include "agent/reconcile/guard_barrier.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "agent/reconcile/widening.h"

namespace cuttle::reconcile {
namespace {

using model::Kind;

// No namespace has this name.
const char* const kFilesQueue = "<files>";
// A namespace whose guards are edited without a pause is never released. After this many checks,
// the queues that do not rely on it stop waiting for it.
constexpr int kMaxPostponedEdits = 8;

std::string QueueOf(const EventId& id) {
  return id.first == model::Origin::kFile ? kFilesQueue : id.second.ns;
}

// A reference is a tenant's text, and the name becomes part of a URL.
bool CanBeNamespace(const std::string& name) {
  constexpr size_t kMaxLength = 63;
  return !name.empty() && name.size() <= kMaxLength &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '-'; });
}

void AddNamespacesOf(const model::Object& object, const FindObject& find,
                     std::set<std::string>& namespaces) {
  if (const auto* route = object.if_is<model::OctopusRoute>()) {
    // Either may be written as "namespace/name".
    std::vector<std::string> names = route->parents;
    names.push_back(route->route.upstream);
    for (const std::string& name : names) {
      if (const size_t slash = name.find('/'); slash != std::string::npos) {
        namespaces.insert(name.substr(0, slash));
      }
    }
    return;
  }
  const auto* route = object.if_is<model::Route>();
  if (route == nullptr) return;
  for (const model::ParentRef& parent : route->parents) {
    const std::string& ns = parent.ns.empty() ? object.key.ns : parent.ns;
    namespaces.insert(ns);
    // A ListenerSet that is not known yet brings a check of its own.
    if (const model::Object* set = find({Kind::kListenerSet, ns, parent.name})) {
      namespaces.insert(set->as<model::ListenerSet>().parent.ns);
    }
  }
  for (const model::Rule& rule : route->rules) {
    for (const model::Backend& backend : rule.backends) namespaces.insert(backend.target.ns);
  }
}

// Adds the namespaces in which a change meets routes and their guards. Returns false if it can
// meet them in any namespace.
bool AddReach(const source::Event& event, const FindObject& find,
              std::set<std::string>& namespaces) {
  namespaces.insert(event.key.ns);
  // It gets the policies of a Gateway that it does not name, and its host may be shared.
  if (event.key.kind == Kind::kIngress) return false;
  if (model::IsRoute(event.key.kind)) {
    if (!event.object) return true;
    AddNamespacesOf(*event.object, find, namespaces);
    const auto* route = event.object->if_is<model::Route>();
    return route == nullptr || !route->use_default_gateways;
  }
  if (model::StageOf(event.key.kind) != model::Stage::kPolicies) return false;
  for (const model::PolicyTarget& target : model::PolicyTargetsOf(find(event.key))) {
    // A policy may leave out its target's group.
    const auto kinds = model::AllKinds();
    const auto kind = std::ranges::find(kinds, target.ref.kind, &model::KindInfo::name);
    if (kind == kinds.end() || !model::IsRoute(kind->kind) || kind->kind == Kind::kIngress) {
      return false;
    }
    if (const model::Object* route = find({kind->kind, event.key.ns, target.ref.name})) {
      AddNamespacesOf(*route, find, namespaces);
    }
  }
  return true;
}

}  // namespace

GuardBarrier::Check GuardBarrier::Start() {
  started_ = true;
  Queue& queue = queues_[kFilesQueue] = {.checking = true,
                                         .scope = {.routes_too = true},
                                         .relies_on = {kFilesQueue, "", own_namespace_}};
  return {kFilesQueue, queue.scope};
}

bool GuardBarrier::holds_files() const { return queues_.contains(kFilesQueue); }

std::vector<GuardBarrier::Check> GuardBarrier::Filter(Events& events, model::ConfigPtr& config,
                                                      const std::vector<std::string>& checked) {
  if (started_) {
    Hold(events);
    HoldConfig(config);
  }
  for (const std::string& name : checked) EndCheck(name);
  for (const std::string& name : checked) FindAwaited(queues_.at(name));
  if (!checked.empty()) Release(events, config);
  if (config) config_in_force_ = config;
  return BeginChecks();
}

void GuardBarrier::Hold(Events& events) {
  // In two passes, as a batch has no order and a route may come with the one that it replaces.
  bool files_widen = false;
  absl::erase_if(events, [&](const auto& entry) {
    const bool held = HoldIfWidening(entry.first, entry.second);
    files_widen |= held && entry.first.first == model::Origin::kFile;
    return held;
  });
  absl::erase_if(events, [&](const auto& entry) {
    const auto& [id, event] = entry;
    if (HoldIfReplaced(id, event)) return true;
    // The previous version of a route that waits may need what the same reload removes.
    const bool needed = files_widen && id.first == model::Origin::kFile && !event.object;
    if (needed) queues_.at(kFilesQueue).next.held.Put(id, event);
    return needed;
  });
}

void GuardBarrier::HoldConfig(model::ConfigPtr& config) {
  if (!config) return;
  if (config_in_force_ && Widens(*config_in_force_, *config)) {
    queues_[kFilesQueue].next.config = std::exchange(config, nullptr);
    touched_.insert(kFilesQueue);
  } else if (holds_files()) {
    Queue& queue = queues_.at(kFilesQueue);
    queue.checked.config = queue.current.config = queue.next.config = nullptr;
  }
}

bool GuardBarrier::HoldIfWidening(const EventId& id, const source::Event& event) {
  const model::Object* before = find_(event.key);
  const model::Object* after = event.object.get();
  if (!Widens(before, after) && !AddsBackend(before, after)) return false;
  const std::string name = QueueOf(id);
  // Where HoldIfReplaced may have put it.
  Supersede(name == kFilesQueue ? event.key.ns : kFilesQueue, id);
  touched_.insert(name);
  Queue& queue = queues_[name];
  queue.next.held.Erase(id);
  // A write of its status brings the same object again.
  const source::Event* held = queue.current.held.Find(id);
  const bool same = held != nullptr && held->object && after != nullptr && *held->object == *after;
  if (!same) queue.next.held.Put(id, event);
  return true;
}

bool GuardBarrier::HoldIfReplaced(const EventId& id, const source::Event& event) {
  if (queues_.empty()) return false;
  // A route may move from the files to the cluster, or back.
  const std::string names[] = {event.key.ns, kFilesQueue};
  for (const std::string& name : names) Supersede(name, id);
  const model::Object* before = find_(event.key);
  for (const std::string& name : names) {
    const auto found = queues_.find(name);
    if (found == queues_.end()) continue;
    Queue& queue = found->second;
    for (const Changes* changes : {&queue.checked, &queue.current, &queue.next}) {
      if (!changes->held.Replaces(before, event.object.get())) continue;
      queue.next.held.Put(id, event);
      touched_.insert(name);
      return true;
    }
  }
  return false;
}

void GuardBarrier::Supersede(const std::string& name, const EventId& id) {
  const auto found = queues_.find(name);
  if (found == queues_.end()) return;
  Queue& queue = found->second;
  for (Changes* changes : {&queue.checked, &queue.current, &queue.next}) changes->held.Erase(id);
}

void GuardBarrier::EndCheck(const std::string& name) {
  Queue& queue = queues_.at(name);
  queue.checking = false;
  if (queue.scope.routes_too || MayTighten(queue, queue.current, false)) ++queue.postponed_edits;
  const Changes ended = std::exchange(queue.current, {});
  for (const auto& [id, event] : ended.held.events()) queue.checked.held.Put(id, event);
  if (ended.config) queue.checked.config = ended.config;
  touched_.insert(name);
  unreleased_.insert(name);

  for (const std::string& waiter : unreleased_) {
    std::map<std::string, int>& awaited = queues_.at(waiter).awaited;
    if (const auto checks = awaited.find(name); checks != awaited.end()) {
      checks->second = queue.next.empty() ? 0 : std::max(checks->second - 1, 0);
    }
  }
}

// Whatever was written before the changes that were just checked has now arrived, but it may be
// held itself. They may rely on an edited guard, and the removal of a guard on an edited route.
void GuardBarrier::FindAwaited(Queue& queue) {
  for (const auto& [name, other] : queues_) {
    // The queue of what is in no namespace is "".
    const bool in_scope = queue.scope.namespaces.empty() || queue.scope.namespaces.contains(name) ||
                          name == kFilesQueue || name.empty();
    if (!in_scope) continue;
    const auto await = [&](const Changes& changes, int checks) {
      if (!MayTighten(other, changes, queue.scope.routes_too)) return;
      queue.awaited[name] = std::max(queue.awaited[name], checks);
    };
    await(other.checked, 0);
    await(other.current, 1);
    await(other.next, other.checking ? 2 : 1);
  }
}

void GuardBarrier::Release(Events& events, model::ConfigPtr& config) {
  // Queues that await one another are released together.
  std::set<std::string> ready = unreleased_;
  const auto must_wait = [&](const std::string& name) {
    const Queue& queue = queues_.at(name);
    return std::ranges::any_of(queue.awaited, [&](const auto& entry) {
      const auto& [other, checks] = entry;
      const bool stalled = queues_.at(other).postponed_edits > kMaxPostponedEdits;
      if (stalled && !queue.relies_on.contains(other)) return false;
      return checks > 0 || !ready.contains(other);
    });
  };
  while (std::erase_if(ready, must_wait) > 0) {
  }

  for (const std::string& name : ready) {
    Queue& queue = queues_.at(name);
    queue.checked.held.ReleaseInto(events);
    if (queue.checked.config) config = std::exchange(queue.checked.config, nullptr);
    queue.awaited.clear();
    if (!queue.checking) queue.relies_on.clear();
    queue.postponed_edits = 0;
    unreleased_.erase(name);
    touched_.insert(name);
  }
  for (const std::string& waiter : unreleased_) {
    std::erase_if(queues_.at(waiter).awaited, [&](const auto& entry) {
      return entry.second == 0 && ready.contains(entry.first);
    });
  }
}

std::vector<GuardBarrier::Check> GuardBarrier::BeginChecks() {
  std::vector<Check> checks;
  for (const std::string& name : std::exchange(touched_, {})) {
    Queue& queue = queues_.at(name);
    if (queue.checking) continue;
    if (!queue.next.empty()) {
      queue.checking = true;
      queue.current = std::exchange(queue.next, {});
      queue.relies_on.insert({name, kFilesQueue, ""});
      SetScope(queue);
      checks.push_back({name, queue.scope});
    } else if (!unreleased_.contains(name)) {
      queues_.erase(name);
    }
  }
  return checks;
}

// An edit that widens an object in one way may narrow it in another.
bool GuardBarrier::MayTighten(const Queue& queue, const Changes& changes, bool routes_too) const {
  const auto all = {&queue.checked, &queue.current, &queue.next};
  return changes.config || std::ranges::any_of(changes.held.events(), [&](const auto& entry) {
           const auto& [id, event] = entry;
           // Unlike a policy, it is held even if it is new.
           if (GuardsHosts(event.object.get())) return true;
           if (model::IsGuardKind(event.key.kind) ? !event.object : !routes_too) return false;
           const auto holds = [&](const Changes* some) { return some->held.Find(id) != nullptr; };
           return find_(event.key) != nullptr || std::ranges::count_if(all, holds) > 1;
         });
}

void GuardBarrier::SetScope(Queue& queue) const {
  const Changes& changes = queue.current;
  source::CheckScope& scope = queue.scope = {};
  bool anywhere = changes.config != nullptr;
  for (const auto& [id, event] : changes.held.events()) {
    anywhere |= !AddReach(event, find_, scope.namespaces);
    scope.routes_too |= LiftsGuard(find_(event.key), event.object.get());
    if (id.first == model::Origin::kCluster) scope.changed.insert(event.key.kind);
  }
  std::erase_if(scope.namespaces, [](const std::string& ns) { return !CanBeNamespace(ns); });
  scope.namespaces.insert(own_namespace_);
  if (config_in_force_) {
    const std::vector<std::string>& trusted = config_in_force_->trust.trusted_namespaces;
    scope.namespaces.insert(trusted.begin(), trusted.end());
  }
  queue.relies_on.insert(scope.namespaces.begin(), scope.namespaces.end());
  if (anywhere) scope.namespaces.clear();
}

}  // namespace cuttle::reconcile
