#include "agent/source/other_gateways.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace cuttle::source {
namespace {

using model::Kind;
using model::Node;
using model::ObjectKey;

constexpr std::string_view kFix = "Write its settings as a TrafficPolicy, and remove it.";

std::string OrElse(const Node& node, std::string_view fallback) {
  return node.text.empty() ? std::string(fallback) : node.text;
}

std::string NamespaceOf(const Node& policy) {
  return OrElse(policy["metadata"]["namespace"], "default");
}

std::string WhyNotServed(const std::string& ingress_class) {
  if (ingress_class.empty()) {
    return "it has no class. To include it, set kubernetes.ingress.watch_without_class.";
  }
  return absl::StrCat("its class is ", ingress_class, ". To include it, pass --ingress-class ",
                      ingress_class, ", or list that in kubernetes.ingress_classes.");
}

}  // namespace

bool CanBeTarget(Kind kind) { return model::HasListeners(kind) || model::IsRoute(kind); }

std::vector<PolicyReference> ReferencesOf(const Node& policy) {
  std::vector<PolicyReference> references;
  const auto add = [&](std::string field, const Node& ref) {
    const model::KindInfo* kind =
        model::FindKind(OrElse(ref["group"], model::kGatewayGroup), ref["kind"].text);
    if (kind == nullptr || !CanBeTarget(kind->kind)) return;
    references.push_back(
        {std::move(field),
         &ref,
         {kind->kind, OrElse(ref["namespace"], NamespaceOf(policy)), ref["name"].text}});
  };
  add("spec.targetRef", policy["spec"]["targetRef"]);
  for (const std::string_view list : {"targetRefs", "targetSelectors"}) {
    int index = 0;
    for (const Node& item : policy["spec"][list].children) {
      add(absl::StrCat("spec.", list, "[", index++, "]"), item);
    }
  }
  return references;
}

bool Selects(const Node& selector, const Node& labels) {
  model::StringMap map;
  for (const Node& label : labels.children) map[label.key] = label.text;
  return std::ranges::all_of(model::ReadSelector(selector),
                             [&](const auto& one) { return one.IsMetBy(map); });
}

std::string NameOfPolicy(const Node& policy) {
  return absl::StrCat(policy["kind"].text, " ", NamespaceOf(policy), "/",
                      policy["metadata"]["name"].text);
}

std::string PolicyIsIgnored(const Node& policy, const ObjectKey& target) {
  return absl::StrCat("Cuttle does not apply policies of ", policy["apiVersion"].text, ", so ",
                      target.ToString(), " is served without this one. ", kFix);
}

std::string KongPluginsAreIgnored() {
  return absl::StrCat(
      "Cuttle does not run Kong's plugins, so this is served without what the annotation names. ",
      kFix);
}

// The targets of all files, by key.
class OtherGateways::Index {
 public:
  explicit Index(const OtherGateways& all)
      : gateway_class_(all.gateway_class_), ingress_classes_(all.ingress_classes_) {
    for (const auto& [path, file] : all.files_) {
      for (const Target& target : file.targets) targets_.emplace(target.object->key, &target);
    }
  }

  // A parent that is not in the files may be ours, in the cluster.
  [[nodiscard]] bool IsOthers(const model::Object& object) const {
    if (const auto* gateway = object.if_is<model::Gateway>()) {
      return gateway->class_name != gateway_class_;
    }
    if (ingress_classes_.IsOthers(object)) return true;
    if (const auto* set = object.if_is<model::ListenerSet>()) {
      const std::optional<ObjectKey> parent = set->parent.Resolve(object.key.ns);
      return !parent || parent->kind != Kind::kGateway || IsOthers(*parent);
    }
    const auto* route = object.if_is<model::Route>();
    if (route == nullptr || route->parents.empty()) return false;
    return std::ranges::all_of(route->parents, [&](const model::ParentRef& ref) {
      const auto parent = model::Ref{ref.group, ref.kind, ref.ns, ref.name}.Resolve(object.key.ns);
      return !parent || !model::HasListeners(parent->kind) || IsOthers(*parent);
    });
  }

  // The first of our objects that a reference or a selector reaches.
  [[nodiscard]] const ObjectKey* FindOurs(const PolicyReference& reference) const {
    const ObjectKey& first = reference.key;
    for (auto entry = targets_.lower_bound(first); entry != targets_.end(); ++entry) {
      const auto& [key, target] = *entry;
      if (key.kind != first.kind || key.ns != first.ns) break;
      if (!first.name.empty() && key.name != first.name) break;
      if (Selects(*reference.node, target->labels) && !IsOthers(*target->object)) return &key;
    }
    return nullptr;
  }

 private:
  [[nodiscard]] bool IsOthers(const ObjectKey& key) const {
    const auto found = targets_.find(key);
    return found != targets_.end() && IsOthers(*found->second->object);
  }

  const std::string& gateway_class_;
  const IngressClasses& ingress_classes_;
  std::map<ObjectKey, const Target*> targets_;
};

void OtherGateways::Set(const std::string& path, const model::ManifestFile& content) {
  File& file = files_[path] = {.policies = content.foreign_policies};
  for (const auto& [object, document] : content.manifests) {
    if (!CanBeTarget(object->key.kind)) continue;
    const Node& metadata = document["metadata"];
    file.targets.push_back({
        .object = object,
        .line = document.line,
        .labels = metadata["labels"],
        .kong_plugins_line = metadata["annotations"][kKongPlugins].line,
    });
  }
}

std::vector<model::Fault> OtherGateways::IgnoredPolicies() const {
  std::vector<model::Fault> faults;
  // Most sets of files have nothing to look up.
  std::optional<Index> built;
  const auto index = [&]() -> const Index& { return built ? *built : built.emplace(*this); };
  for (const auto& [path, file] : files_) {
    for (const Node& policy : file.policies) {
      for (const PolicyReference& reference : ReferencesOf(policy)) {
        const ObjectKey* ours = index().FindOurs(reference);
        if (ours == nullptr) continue;
        faults.push_back({path, reference.node->line, NameOfPolicy(policy), reference.field,
                          PolicyIsIgnored(policy, *ours)});
      }
    }
    for (const Target& target : file.targets) {
      if (target.kong_plugins_line == 0 || index().IsOthers(*target.object)) continue;
      faults.push_back({path, target.kong_plugins_line, target.object->key.ToString(),
                        absl::StrCat("metadata.annotations[", kKongPlugins, "]"),
                        KongPluginsAreIgnored()});
    }
  }
  return faults;
}

std::vector<model::Fault> OtherGateways::PassedOver() const {
  std::vector<model::Fault> notes;
  const Index index(*this);
  for (const auto& [path, file] : files_) {
    for (const Target& target : file.targets) {
      if (!index.IsOthers(*target.object)) continue;
      if (const auto* ingress = target.object->if_is<model::Ingress>()) {
        notes.push_back({path, target.line, target.object->key.ToString(), "",
                         WhyNotServed(ingress->class_name)});
        continue;
      }
      const auto* gateway = target.object->if_is<model::Gateway>();
      notes.push_back({path, target.line, target.object->key.ToString(), "",
                       gateway == nullptr
                           ? absl::StrCat("it has no parent of the class ", gateway_class_, ".")
                           : absl::StrCat("its class is ", gateway->class_name, ", and only ",
                                          gateway_class_, " is served.")});
    }
  }
  return notes;
}

}  // namespace cuttle::source
