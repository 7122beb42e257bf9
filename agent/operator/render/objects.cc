#include "agent/operator/render/objects.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace cuttle::lifecycle {
namespace {

constexpr std::string_view kV1[] = {"v1"};
constexpr std::string_view kV2[] = {"v2"};
constexpr std::string_view kAlpha[] = {"v1alpha1"};

}  // namespace

constexpr KindInfo kInstallation = {{},     "Installation",  "cuttle.dev",
                                    kAlpha, "installations", false};
constexpr KindInfo kCuttleStatus = {{},     "CuttleStatus",   "cuttle.dev",
                                    kAlpha, "cuttlestatuses", false};
constexpr KindInfo kDeployment = {{}, "Deployment", "apps", kV1, "deployments"};
constexpr KindInfo kServiceAccount = {{}, "ServiceAccount", "", kV1, "serviceaccounts"};
constexpr KindInfo kAutoscaler = {
    {}, "HorizontalPodAutoscaler", "autoscaling", kV2, "horizontalpodautoscalers"};
constexpr KindInfo kDisruptionBudget = {
    {}, "PodDisruptionBudget", "policy", kV1, "poddisruptionbudgets"};
constexpr KindInfo kNetworkPolicy = {
    {}, "NetworkPolicy", "networking.k8s.io", kV1, "networkpolicies"};

const KindInfo* FindKind(std::string_view name) {
  for (const KindInfo* kind : {&kInstallation, &kCuttleStatus, &kDeployment, &kServiceAccount,
                               &kAutoscaler, &kDisruptionBudget, &kNetworkPolicy}) {
    if (kind->name == name) return kind;
  }
  for (const KindInfo& kind : model::AllKinds()) {
    if (kind.name == name) return &kind;
  }
  return nullptr;
}

Node NewObject(const KindInfo& kind, std::string_view ns, std::string_view name) {
  Node object = Map({{"apiVersion", String(ApiVersion(kind))}, {"kind", String(kind.name)}});
  Put(object, {"metadata", "name"}, String(name));
  if (kind.namespaced) Put(object, {"metadata", "namespace"}, String(ns));
  return object;
}

std::string Describe(const Node& object) {
  const std::string& ns = NamespaceOf(object);
  return absl::StrCat(object["kind"].text, " ", ns, ns.empty() ? "" : "/", NameOf(object));
}

const Node& ControllerOf(const Node& object) {
  return object["metadata"]["ownerReferences"].Item("controller", "true");
}

const Node& ConditionOf(const Node& object, std::string_view type) {
  return object["status"]["conditions"].Item("type", type);
}

std::string SecretValue(const Node& secret, std::string_view key) {
  std::string value;
  return absl::Base64Unescape(secret["data"][key].text, &value) ? value : "";
}

const Node& Objects::Get(std::string_view kind, std::string_view ns, std::string_view name) const {
  static const Node kNone;
  const Table& table = All(kind);
  const auto found = table.find({std::string(ns), std::string(name)});
  return found == table.end() ? kNone : *found->second;
}

const Objects::Table& Objects::All(std::string_view kind) const {
  static const Table kNone;
  const auto found = tables_.find(kind);
  return found == tables_.end() ? kNone : found->second;
}

void Objects::Add(Node object) {
  auto& slot = tables_[object["kind"].text][{NamespaceOf(object), NameOf(object)}];
  slot = std::make_shared<const Node>(std::move(object));
}

void Objects::Remove(std::string_view kind, const std::string& ns, const std::string& name) {
  tables_[std::string(kind)].erase({ns, name});
}

void Objects::Copy(std::string_view kind, const Objects& other) {
  tables_[std::string(kind)] = other.All(kind);
}

}  // namespace cuttle::lifecycle
