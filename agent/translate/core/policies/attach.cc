#include "agent/translate/core/policies/attach.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/parent.h"
#include "agent/translate/core/policies/callouts.h"
#include "agent/translate/core/policies/filters.h"

namespace cuttle::translate {
namespace {

using policy::Layer;

constexpr std::string_view kTargetNotFound = "TargetNotFound";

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

class PolicyAttacher {
 public:
  PolicyAttacher(const PolicyForm& form, View& view)
      : form_(form), object_(form.object), view_(view) {}

  OverlayPolicyResult Attach() && {
    result_.status = object_.EmptyStatus();
    result_.policy = {policy::TargetsOf(object_), object_.created, form_.layers};
    LayerProblems& problems = result_.problems;
    problems.invalid = UnsupportedIn(object_, "", kInvalid, "Its routes answer 500.");
    for (Layer& layer : result_.policy.layers) {
      CheckCallouts(object_, view_, layer, problems.unresolved);
      ResolveLayer(object_, view_, layer, problems);
    }
    if (object_.unsupported.empty()) {
      CheckFilters(result_.policy.layers, view_, problems.invalid, result_.incomplete);
    }
    for (const auto& [field, written] : form_.targets) {
      AddTarget({object_, field, "the policy does not apply to it"}, written);
    }
    return std::move(result_);
  }

 private:
  void AddTarget(const Referrer& from, const model::PolicyTarget& written) {
    const std::optional<policy::Target> target = policy::ResolveTarget(object_, written);
    if (!target) {
      const std::string cause =
          absl::StrCat("the kind ", written.ref.QualifiedKind(), " takes none");
      result_.ancestors.emplace_back(object_.key,
                                     Problems{from.Fail("InvalidKind", cause, form_.target_hint)});
      return;
    }
    const auto& [key, section] = *target;
    const model::Object* object = view_.Get(key);
    const bool has_listeners = model::HasListeners(key.kind);
    const Parent* parent = has_listeners ? view_.FindParent(key) : nullptr;
    // It is another controller's.
    if (object != nullptr && has_listeners && parent == nullptr) return;

    Problems problems;
    if (object == nullptr) {
      problems.push_back(from.NotFound(kTargetNotFound, key));
    } else if (!section.empty() && !policy::HasSection(*object, section)) {
      const std::string cause = absl::Substitute("$0 has no $1 named $2", key.ToString(),
                                                 parent != nullptr ? "listener" : "rule", section);
      constexpr std::string_view kFix = "Correct the sectionName.";
      if (std::ranges::any_of(form_.layers, MayGuard)) {
        // The section may only have been renamed, and must not lose its guard.
        result_.policy.targets.push_back({key, ""});
        result_.policy.layers.back().broken = true;
        result_.problems.invalid.push_back(
            Referrer{object_, from.field, "all that the policy targets answers 500"}.Fail(
                kInvalid, cause, kFix));
      } else {
        problems.push_back(from.Fail(kTargetNotFound, cause, kFix));
      }
    } else {
      FindConflicts(*target);
      CheckClientsFit(parent, section);
      if (parent != nullptr) CheckHttp3Fits(*target, *parent);
    }
    if (parent != nullptr || !problems.empty()) {
      result_.ancestors.emplace_back(parent != nullptr ? parent->gateway : key,
                                     std::move(problems));
    }
  }

  void FindConflicts(const policy::Target& target) {
    for (const model::ObjectPtr& older : view_.PolicyObjectsOn(target.key)) {
      if (older->key == object_.key) return;
      if (std::ranges::count(policy::TargetsOf(*older), target) == 0) continue;
      for (const Layer& theirs : view_.LayersOf(*older)) {
        const auto ours = std::ranges::find(form_.layers, theirs.overrides, &Layer::overrides);
        if (ours == form_.layers.end()) continue;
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
    const Layer* layer = FindClients(form_.layers);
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
      if (!listener.clients_overruled || (!section.empty() && section != listener.name)) continue;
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

  // A policy for a whole Gateway may well reach listeners of other protocols too.
  void CheckHttp3Fits(const policy::Target& target, const Parent& parent) {
    const auto& [key, section] = target;
    const auto named = std::ranges::find(parent.listeners, section, &ParentListener::name);
    if (named == parent.listeners.end() ? parent.has_https : named->https) return;
    for (const Layer& layer : result_.policy.layers) {
      const Layer* const alone[] = {&layer};
      v1::ClientSettings clients;
      policy::ApplyToListener(policy::Overlay(alone), clients);
      if (!clients.http3()) continue;
      const Referrer from{object_, policy::PathOf(layer, "clients.http3"),
                          "HTTP/3 is not served there"};
      AddDistinct(from.Fail("UnsupportedProtocol",
                            section.empty() ? key.ToString() + " has no HTTPS listener"
                                            : absl::Substitute("listener $0 of $1 is not HTTPS",
                                                               section, key.ToString()),
                            "Target an HTTPS listener."),
                  result_.ineffective);
    }
  }

  const PolicyForm& form_;
  const model::Object& object_;
  View& view_;
  OverlayPolicyResult result_;
};

}  // namespace

OverlayPolicyResult AttachPolicy(const PolicyForm& form, View& view) {
  return PolicyAttacher(form, view).Attach();
}

PolicyReport::PolicyReport(const OverlayPolicyResult& result, bool applied)
    : result_(result), invalid_(result.problems.invalid), degraded_(result.ineffective) {
  if (applied) return;
  for (const Problem& problem : result.incomplete) AddDistinct(problem, invalid_);
}

void PolicyReport::Add(const PolicyUse& use) {
  using Type = PolicyUse::Type;
  if (use.type == Type::kInvalid) AddDistinct({std::string(kInvalid), use.message}, invalid_);
  if (use.type == Type::kOverridden) AddDistinct({"Overridden", use.message}, overridden_);
  if (use.type == Type::kDegraded) AddDistinct({"Degraded", use.message}, degraded_);
}

std::vector<model::Condition> PolicyReport::Conditions() const {
  Problems refused = invalid_;
  Problems unresolved = result_.problems.unresolved;
  for (const Problem& problem : unresolved) {
    refused.push_back(
        {problem.reason == kPending ? problem.reason : std::string(kInvalid), problem.message});
  }
  Append(rejected_targets, refused);
  Append(awaited_targets, unresolved);

  std::vector<model::Condition> conditions = {Verdict(kAccepted, refused)};
  if (!refused.empty() &&
      std::ranges::count(refused, kPending, &Problem::reason) == std::ssize(refused)) {
    conditions[0].state = model::Condition::State::kUnknown;
    return conditions;
  }
  conditions.push_back(Verdict(kResolvedRefs, unresolved));
  AddIfAny(kConflicted, result_.conflicts, conditions);
  AddIfAny(kOverridden, overridden_, conditions);
  AddIfAny(kDegraded, degraded_, conditions);
  return conditions;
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
        invalid.push_back(Refused(path, UnknownProvider(provider), kRoutesAnswer500));
      }
    } else if (name == "plugins") {
      const model::Node value = setting.Value();
      for (const model::Node& plugin : value["names"].children) {
        const SharedFilters* filters = PluginFilters(plugin.text, layer.from_cluster, view);
        if (filters == nullptr || filters->status.ok()) continue;
        invalid.push_back(Refused(path, BadPlugin(plugin.text, filters->status), kRoutesAnswer500));
      }
    } else if (const absl::Status& status = FiltersOf(setting, {}, view).status; !status.ok()) {
      const bool whole = setting.parts[0].setting->merge == policy::Setting::Merge::kWhole;
      (whole ? invalid : incomplete).push_back(Refused(path, status, kRoutesAnswer500));
    }
  }
}

}  // namespace cuttle::translate
