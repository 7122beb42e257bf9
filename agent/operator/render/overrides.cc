#include "agent/operator/render/overrides.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cuttle::lifecycle {
namespace {

using Fields = std::span<const std::string_view>;

// What a tenant may set. The operator can do more than they can, so these are lists of what is
// known to be harmless: whatever Kubernetes adds later is refused.
constexpr std::string_view kTenantMetadata[] = {"metadata.labels", "metadata.annotations"};
constexpr std::string_view kTenantDeployment[] = {
    "spec.minReadySeconds",
    "spec.progressDeadlineSeconds",
    "spec.revisionHistoryLimit",
    "spec.strategy",
    "spec.template.metadata.annotations",
    "spec.template.metadata.labels",
    "spec.template.spec.affinity",
    "spec.template.spec.containers[].livenessProbe.failureThreshold",
    "spec.template.spec.containers[].livenessProbe.initialDelaySeconds",
    "spec.template.spec.containers[].livenessProbe.periodSeconds",
    "spec.template.spec.containers[].livenessProbe.timeoutSeconds",
    "spec.template.spec.containers[].readinessProbe.failureThreshold",
    "spec.template.spec.containers[].readinessProbe.initialDelaySeconds",
    "spec.template.spec.containers[].readinessProbe.periodSeconds",
    "spec.template.spec.containers[].readinessProbe.timeoutSeconds",
    "spec.template.spec.containers[].resources.limits",
    "spec.template.spec.containers[].resources.requests",
    "spec.template.spec.dnsConfig",
    "spec.template.spec.nodeSelector",
    "spec.template.spec.readinessGates",
    "spec.template.spec.terminationGracePeriodSeconds",
    "spec.template.spec.tolerations",
    "spec.template.spec.topologySpreadConstraints",
};
constexpr std::string_view kTenantService[] = {
    "spec.allocateLoadBalancerNodePorts",
    "spec.externalTrafficPolicy",
    "spec.internalTrafficPolicy",
    "spec.ports[].appProtocol",
    "spec.ports[].nodePort",
    "spec.sessionAffinity",
    "spec.sessionAffinityConfig",
    "spec.trafficDistribution",
};
constexpr std::string_view kTenantDisruptionBudget[] = {
    "spec.maxUnavailable",
    "spec.minAvailable",
    "spec.unhealthyPodEvictionPolicy",
};

// What nobody may change, since ownership, identity and traffic depend on it.
constexpr std::string_view kFixed[] = {
    "apiVersion",
    "kind",
    "metadata.name",
    "metadata.namespace",
    "metadata.ownerReferences",
    "spec.externalIPs",
    "spec.podSelector",
    "spec.replicas",
    "spec.selector",
    "spec.template.spec.serviceAccountName",
};
constexpr std::string_view kKeyMaps[] = {"metadata.labels", "metadata.annotations",
                                         "spec.template.metadata.labels",
                                         "spec.template.metadata.annotations"};

struct Target {
  // In `overrides`.
  std::string_view key;
  Node Draft::* object;
  // With none, not even its metadata is the tenant's.
  Fields tenant_fields;
};

constexpr Target kTargets[] = {
    {"deployment", &Draft::deployment, kTenantDeployment},
    {"service", &Draft::service, kTenantService},
    {"serviceAccount", &Draft::service_account},
    {"podDisruptionBudget", &Draft::disruption_budget, kTenantDisruptionBudget},
    {"networkPolicy", &Draft::network_policy},
};

const Node& FieldOf(const Node& object, std::string_view path) {
  const Node* node = &object;
  for (const std::string_view key : absl::StrSplit(path, '.')) node = &(*node)[key];
  return *node;
}

// Collects the fields of `patch` that are not a tenant's. `base` is what it would be merged into.
void FindForbidden(const Node& base, const Node& patch, const std::string& path, Fields allowed,
                   std::vector<std::string>& forbidden) {
  if (!allowed.empty() &&
      (std::ranges::count(allowed, path) != 0 || std::ranges::count(kTenantMetadata, path) != 0)) {
    return;
  }
  if (patch.type == Node::Type::kMap && !patch.children.empty()) {
    for (const Node& member : patch.children) {
      FindForbidden(base[member.key], member,
                    absl::StrCat(path, path.empty() ? "" : ".", member.key), allowed, forbidden);
    }
    return;
  }
  if (patch.type != Node::Type::kList || MergeKeys(patch.key).empty()) {
    if (!path.empty()) forbidden.push_back(path);
    return;
  }
  for (Node item : patch.children) {
    const auto old = std::ranges::find_if(
        base.children, [&](const Node& other) { return SameItem(patch.key, item, other); });
    if (old == base.children.end()) return forbidden.push_back(path);
    for (const std::string_view key : MergeKeys(patch.key)) {
      if (!item[key].is_null()) Erase(item, key);
    }
    if (!item.children.empty()) FindForbidden(*old, item, path + "[]", allowed, forbidden);
  }
}

// The first field that is nobody's to change, and differs. Empty if there is none.
std::string FindFixedChange(const Node& before, const Node& after) {
  for (const std::string_view path : kFixed) {
    if (!model::Equivalent(FieldOf(before, path), FieldOf(after, path))) return std::string(path);
  }
  for (const std::string_view path : kKeyMaps) {
    const Node& old = FieldOf(before, path);
    const Node& now = FieldOf(after, path);
    for (const Node* map : {&old, &now}) {
      for (const Node& member : map->children) {
        if (IsReservedKey(member.key) && !model::Equivalent(old[member.key], now[member.key])) {
          return absl::StrCat(path, "[", member.key, "]");
        }
      }
    }
  }
  return "";
}

void Override(const Node& parameters, const Target& target, const Settings& settings, Node& object,
              std::vector<std::string>& faults) {
  const Node& patch = parameters["spec"]["overrides"][target.key];
  if (patch.is_null()) return;
  const std::string place = absl::StrCat(Describe(parameters), ": spec.overrides.", target.key);
  if (object.is_null()) {
    faults.push_back(place + ": the Installation's variant makes no such object. Remove this.");
    return;
  }

  std::vector<std::string> forbidden;
  if (NamespaceOf(parameters) != settings.ns) {
    FindForbidden(object, patch, "", target.tenant_fields, forbidden);
  }
  for (const std::string& field : forbidden) {
    faults.push_back(absl::StrCat(place, ".", field, ": only GatewayParameters in ", settings.ns,
                                  " may set this. Remove it, or ask the administrator."));
  }
  if (!forbidden.empty()) return;

  const Node before = object;
  Patch(object, patch);
  if (const std::string field = FindFixedChange(before, object); !field.empty()) {
    faults.push_back(absl::StrCat(place, ".", field, ": no override may change this. Remove it."));
  }
}

}  // namespace

bool IsReservedKey(std::string_view key) {
  return key.starts_with("cuttle.dev/") || key.starts_with("gateway.octopus.io/") ||
         key == "gateway.networking.k8s.io/gateway-name" ||
         // It is a security context by another name.
         key.starts_with("container.apparmor.security.beta.kubernetes.io/");
}

Overridden::Overridden(Draft draft, const Variant& variant,
                       const std::vector<const Node*>& parameters, const Settings& settings,
                       std::vector<std::string>& faults)
    : objects_(std::move(draft)) {
  if (variant.modify_gateway) variant.modify_gateway(settings, objects_);
  for (const Node* source : parameters) {
    for (const Target& target : kTargets) {
      Override(*source, target, settings, objects_.*target.object, faults);
    }
  }
}

}  // namespace cuttle::lifecycle
