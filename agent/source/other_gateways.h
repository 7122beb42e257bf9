#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/model/decode.h"
#include "agent/model/object.h"
#include "agent/source/ingress_classes.h"

namespace cuttle::source {

// The annotation by which Kong attaches its plugins.
inline constexpr std::string_view kKongPlugins = "konghq.com/plugins";

// Whether another gateway's policy on an object of this kind is one that we would have to apply.
bool CanBeTarget(model::Kind kind);

// An entry of such a policy's `targetRef`, `targetRefs` or `targetSelectors`.
struct PolicyReference {
  std::string field;
  // Within the policy.
  const model::Node* node;
  // A selector has no name.
  model::ObjectKey key;
};

// Those whose kind can be a target.
std::vector<PolicyReference> ReferencesOf(const model::Node& policy);
// Whether a Kubernetes label selector matches a map of labels.
bool Selects(const model::Node& selector, const model::Node& labels);

// "SecurityPolicy shop/login", and what to tell the user.
std::string NameOfPolicy(const model::Node& policy);
std::string PolicyIsIgnored(const model::Node& policy, const model::ObjectKey& target);
std::string KongPluginsAreIgnored();

// Finds what manifest files hold for other implementations of Gateway API. We skip it, and whoever
// moves from one of those must know that. Not thread-safe.
class OtherGateways {
 public:
  // `ingress_classes` must outlive it.
  OtherGateways(std::string gateway_class, const IngressClasses& ingress_classes)
      : gateway_class_(std::move(gateway_class)), ingress_classes_(ingress_classes) {}

  // Replaces what is known of one file.
  void Set(const std::string& path, const model::ManifestFile& content);
  void Erase(const std::string& path) { files_.erase(path); }

  // Their policies on objects that we serve, which are served without them.
  [[nodiscard]] std::vector<model::Fault> IgnoredPolicies() const;

  // Gateways and Ingresses of other classes, and the ListenerSets and routes that have no parent
  // but those.
  [[nodiscard]] std::vector<model::Fault> PassedOver() const;

 private:
  // A Gateway, ListenerSet or route.
  struct Target {
    model::ObjectPtr object;
    int line = 0;
    model::Node labels;
    // Zero without that annotation.
    int kong_plugins_line = 0;
  };

  struct File {
    std::vector<Target> targets;
    std::vector<model::Node> policies;
  };

  class Index;

  std::string gateway_class_;
  const IngressClasses& ingress_classes_;
  std::map<std::string, File> files_;
};

}  // namespace cuttle::source
