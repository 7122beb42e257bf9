#include "agent/translate/core/policies/policy.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/listeners/lower.h"
#include "agent/translate/core/policies/callouts.h"
#include "agent/translate/core/policies/filters.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/routes/chain.h"

namespace cuttle::translate {
namespace {

using model::Kind;
using model::ObjectKey;
using policy::Layer;

constexpr std::string_view kTargetNotFound = "TargetNotFound";
constexpr std::string_view kEffect = "its routes answer 500";

std::vector<model::PolicyTarget> WrittenTargets(const model::Object& policy) {
  if (policy.key.kind == Kind::kOctopusPolicy) return {policy.as<model::OctopusPolicy>().target};
  return policy.as<model::TrafficPolicy>().targets;
}

bool IsGroup(Kind kind) { return kind == Kind::kGateway || kind == Kind::kListenerSet; }

std::optional<ObjectKey> KeyOfTarget(const model::Object& policy, const model::Ref& ref) {
  std::optional<ObjectKey> key = ref.Resolve(policy.key.ns);
  if (!key) return key;
  const bool requests = key->kind == Kind::kHttpRoute || key->kind == Kind::kGrpcRoute ||
                        key->kind == Kind::kOctopusRoute;
  const bool others = IsGroup(key->kind) || model::IsRoute(key->kind);
  return requests || (others && policy.key.kind == Kind::kTrafficPolicy) ? key : std::nullopt;
}

bool HasSection(const model::Object& target, const std::string& name) {
  const auto has = [&](const auto& items) {
    return std::ranges::any_of(items, [&](const auto& item) { return item.name == name; });
  };
  if (const auto* route = target.if_is<model::Route>()) return has(route->rules);
  if (const auto* set = target.if_is<model::ListenerSet>()) return has(set->listeners);
  const auto* gateway = target.if_is<model::Gateway>();
  return gateway != nullptr && has(gateway->listeners);
}

bool MayGuard(const Layer& layer) {
  return std::ranges::any_of(layer.settings, [](const policy::Setting& setting) {
    if (setting.merge == policy::Setting::Merge::kOff) return false;
    const policy::Stage stage = policy::FindSetting(setting.name)->stage;
    return setting.guard || stage == policy::Stage::kPlugins || stage == policy::Stage::kUser;
  });
}

const Layer* FindClients(const std::vector<Layer>& layers) {
  for (const Layer& layer : layers) {
    if (std::ranges::count(layer.settings, "clients", &policy::Setting::name) > 0) return &layer;
  }
  return nullptr;
}

class PolicyTranslator {
 public:
  PolicyTranslator(const model::Object& object, View& view)
      : object_(object), view_(view), written_(policy::LayersOf(object)) {}

  OverlayPolicyResult Translate() && {
    result_.status = object_.EmptyStatus();
    result_.policy = {TargetsOf(object_), object_.created, written_};
    LayerProblems& problems = result_.problems;
    problems.invalid = UnsupportedIn(object_, "", kInvalid, "Its routes answer 500.");
    for (Layer& layer : result_.policy.layers) {
      CheckCallouts(object_, view_, layer, problems.unresolved);
      ResolveLayer(object_, view_, layer, problems);
    }
    if (object_.unsupported.empty()) {
      CheckFilters(result_.policy.layers, view_, problems.invalid, result_.incomplete);
    }

    const std::vector<model::PolicyTarget> targets = WrittenTargets(object_);
    const bool octopus = object_.key.kind == Kind::kOctopusPolicy;
    for (size_t i = 0; i < targets.size(); ++i) {
      AddTarget({object_, octopus ? "spec.targetRef" : absl::StrCat("spec.targetRefs[", i, "]"),
                 "the policy does not apply to it"},
                targets[i]);
    }
    if (octopus) return std::move(result_);

    // With no target, it may have no other place to say what is wrong.
    if (targets.empty()) result_.ancestors.emplace_back(object_.key, Problems());
    for (const model::ParentRef& ref : object_.as<model::TrafficPolicy>().recorded_ancestors) {
      if (ref.kind == "Gateway" && MayBeForeign({Kind::kGateway, ref.ns, ref.name}, view_)) {
        result_.status.foreign_parents.push_back(ref);
      }
    }
    return std::move(result_);
  }

 private:
  void AddTarget(const Referrer& from, const model::PolicyTarget& target) {
    const std::optional<ObjectKey> key = KeyOfTarget(object_, target.ref);
    if (!key) {
      result_.ancestors.emplace_back(
          object_.key,
          Problems{from.Fail("InvalidKind",
                             absl::StrCat("the kind ", target.ref.QualifiedKind(), " takes none"),
                             object_.key.kind == Kind::kOctopusPolicy
                                 ? "Name an HTTPRoute, a GRPCRoute or an OctopusRoute."
                                 : "Name a Gateway, a ListenerSet or a route, with its group.")});
      return;
    }
    const model::Object* object = view_.Get(*key);
    const Parent* parent = IsGroup(key->kind) ? view_.FindParent(*key) : nullptr;
    if (object != nullptr && IsGroup(key->kind) && parent == nullptr) return;

    Problems problems;
    if (object == nullptr) {
      problems.push_back(from.Fail(kTargetNotFound,
                                   absl::StrCat(key->ToString(), " does not exist"),
                                   "Create it, or correct the name."));
    } else if (!target.section.empty() && !HasSection(*object, target.section)) {
      const std::string cause =
          absl::Substitute("$0 has no $1 named $2", key->ToString(),
                           parent != nullptr ? "listener" : "rule", target.section);
      constexpr std::string_view kFix = "Correct the sectionName.";
      if (std::ranges::any_of(written_, MayGuard)) {
        // What it protected may be there still, under another name.
        result_.policy.targets.push_back({*key, ""});
        result_.policy.layers.back().broken = true;
        result_.problems.invalid.push_back(
            Referrer{object_, from.field, "all that the policy targets answers 500"}.Fail(
                kInvalid, cause, kFix));
      } else {
        problems.push_back(from.Fail(kTargetNotFound, cause, kFix));
      }
    } else {
      FindConflicts({*key, target.section});
      CheckClientsFit(parent, target.section);
    }
    if (parent != nullptr || !problems.empty()) {
      result_.ancestors.emplace_back(parent != nullptr ? parent->gateway : *key,
                                     std::move(problems));
    }
  }

  void FindConflicts(const Policy::Target& target) {
    for (const model::ObjectPtr& older : view_.PolicyObjectsOn(target.key)) {
      if (older->key == object_.key) return;
      if (std::ranges::count(TargetsOf(*older), target) == 0) continue;
      for (const Layer& theirs : policy::LayersOf(*older)) {
        const auto ours = std::ranges::find(written_, theirs.overrides, &Layer::overrides);
        if (ours == written_.end()) continue;
        const Layer* const both[] = {&theirs, &*ours};
        for (const policy::Loss& loss : policy::Overlay(both).losses) {
          AddDistinct({"Conflicted",
                       absl::Substitute("$0: $1 comes first with another value for $2, so this one "
                                        "does not apply there. Remove one of the two.",
                                        policy::PathOf(*ours, loss.field), older->key.ToString(),
                                        target.key.ToString())},
                      result_.conflicts);
        }
      }
    }
  }

  void CheckClientsFit(const Parent* parent, const std::string& section) {
    const Layer* layer = FindClients(written_);
    if (layer == nullptr) return;
    const std::string path = policy::PathOf(*layer, "clients");
    if (parent == nullptr) {
      AddDistinct({std::string(kInvalid),
                   absl::StrCat(path,
                                ": these are settings of a listener, so they do nothing on a "
                                "route. Move them to a policy that targets the Gateway.")},
                  result_.problems.invalid);
      return;
    }
    for (const ParentListener& listener : parent->listeners) {
      if (!listener.guest || (!section.empty() && section != listener.name)) continue;
      AddDistinct({"Conflicted",
                   absl::Substitute(
                       "$0: other namespaces can share port $1, so only the administrator's "
                       "policies decide how its clients connect. Ask the administrator to add $3 "
                       "to kubernetes.trusted_namespaces, or give listener $2 a port of its own "
                       "and no hostname.",
                       path, listener.port, listener.name, object_.key.ns)},
                  result_.conflicts);
    }
  }

  const model::Object& object_;
  View& view_;
  // With their references as they were written.
  std::vector<Layer> written_;
  OverlayPolicyResult result_;
};

// What is said under one ancestor, or of a whole OctopusPolicy.
struct Entry {
  void Add(const PolicyUse& use) {
    using Type = PolicyUse::Type;
    applied = true;
    if (use.type == Type::kInvalid) AddDistinct({std::string(kInvalid), use.message}, refused);
    if (use.type == Type::kOverridden) AddDistinct({"Overridden", use.message}, overridden);
    if (use.type == Type::kDegraded) AddDistinct({"Degraded", use.message}, degraded);
  }

  bool applied = false;
  Problems refused;
  Problems overridden;
  Problems degraded;
};

std::vector<model::Condition> Conditions(const OverlayPolicyResult& result, const Entry& entry,
                                         const Problems& unattached) {
  Problems refused = result.problems.invalid;
  for (const Problem& problem : entry.applied ? entry.refused : result.incomplete) {
    AddDistinct(problem, refused);
  }
  Problems unresolved = result.problems.unresolved;
  for (const Problem& problem : unresolved) {
    refused.push_back(
        {problem.reason == kPending ? problem.reason : std::string(kInvalid), problem.message});
  }
  // Octopus accepts a policy before its route exists.
  const bool octopus = result.status.key.kind == Kind::kOctopusPolicy;
  std::ranges::copy(unattached, std::back_inserter(octopus ? unresolved : refused));

  std::vector<model::Condition> conditions = {Verdict(kAccepted, refused)};
  if (!refused.empty() &&
      std::ranges::count(refused, kPending, &Problem::reason) == std::ssize(refused)) {
    conditions[0].state = model::Condition::State::kUnknown;
    return conditions;
  }
  if (!octopus || !unresolved.empty()) conditions.push_back(Verdict(kResolvedRefs, unresolved));
  AddIfAny(kConflicted, result.conflicts, conditions);
  AddIfAny(kOverridden, entry.overridden, conditions);
  AddIfAny(kDegraded, entry.degraded, conditions);
  return conditions;
}

}  // namespace

OverlayPolicyResult TranslateOverlayPolicy(const model::Object& object, View& view) {
  return PolicyTranslator(object, view).Translate();
}

model::Status OverlayPolicyStatus(const OverlayPolicyResult& result,
                                  const std::vector<PolicyUse>& uses) {
  model::Status status = result.status;
  const bool octopus = status.key.kind == Kind::kOctopusPolicy;
  std::map<ObjectKey, std::pair<Entry, Problems>> entries;
  for (const auto& [ancestor, problems] : result.ancestors) {
    std::ranges::copy(problems,
                      std::back_inserter(entries[octopus ? status.key : ancestor].second));
  }
  for (const PolicyUse& use : uses) entries[octopus ? status.key : use.ancestor].first.Add(use);
  if (octopus) {
    const auto& [entry, unattached] = entries[status.key];
    status.conditions = Conditions(result, entry, unattached);
    return status;
  }

  // Only routes show whether it is incomplete, and those of any ancestor do.
  for (auto& [ancestor, pair] : entries) {
    if (status.parents.size() == kMaxAncestors) break;
    pair.first.applied = !uses.empty();
    const model::KindInfo& info = model::InfoOf(ancestor.kind);
    status.parents.push_back(
        {{std::string(info.group), std::string(info.name), ancestor.ns, ancestor.name},
         Conditions(result, pair.first, pair.second)});
  }
  if (entries.empty()) status.notes = Complaints({.conditions = Conditions(result, {true}, {})});
  return status;
}

std::vector<Policy::Target> TargetsOf(const model::Object& policy) {
  std::vector<Policy::Target> targets;
  for (const model::PolicyTarget& target : WrittenTargets(policy)) {
    if (std::optional<ObjectKey> key = KeyOfTarget(policy, target.ref)) {
      targets.push_back({*std::move(key), target.section});
    }
  }
  return targets;
}

void CheckFilters(const std::vector<Layer>& layers, View& view, Problems& invalid,
                  Problems& incomplete) {
  std::vector<const Layer*> pointers;
  pointers.reserve(layers.size());
  for (const Layer& layer : layers) pointers.push_back(&layer);
  for (const policy::Merged& setting : policy::Overlay(pointers).settings) {
    const std::string& name = setting.name();
    if (policy::FindSetting(name)->stage >= policy::Stage::kRule || name == "authentication" ||
        setting.FindBroken() != nullptr) {
      continue;
    }
    const Layer& layer = setting.narrowest();
    const std::string path = policy::PathOf(layer, name);
    if (name == "authProvider") {
      const std::string provider = setting.Value()["name"].text;
      if (ProviderFilters(provider, /*optional=*/false, view) == nullptr) {
        invalid.push_back(Refused(path, UnknownProvider(provider), kEffect));
      }
    } else if (name == "plugins") {
      const model::Node value = setting.Value();
      for (const model::Node& plugin : value["names"].children) {
        const SharedFilters* filters = PluginFilters(plugin.text, layer.from_cluster, view);
        if (filters == nullptr || filters->status.ok()) continue;
        invalid.push_back(Refused(path, BadPlugin(plugin.text, filters->status), kEffect));
      }
    } else if (const absl::Status& status = FiltersOf(setting, {}, view).status; !status.ok()) {
      const bool whole = setting.parts[0].setting->merge == policy::Setting::Merge::kWhole;
      (whole ? invalid : incomplete).push_back(Refused(path, status, kEffect));
    }
  }
}

}  // namespace cuttle::translate
