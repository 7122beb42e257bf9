#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/policies/layers.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

// TrafficPolicy and OctopusPolicy: what routes see of one, and its status.
namespace cuttle::translate {

// No more than routes depend on, since all of its targets are translated again when it changes.
struct Policy {
  struct Target {
    bool operator==(const Target&) const = default;

    model::ObjectKey key;
    std::string section;
  };

  bool operator==(const Policy&) const = default;

  std::vector<Target> targets;
  // It orders policies with the same target.
  int64_t created = 0;
  std::vector<policy::Layer> layers;
};

// What a route has found out about a policy that applies to it. Many routes find the same.
struct PolicyUse {
  enum class Type : uint8_t { kApplied, kInvalid, kOverridden, kDegraded };

  auto operator<=>(const PolicyUse&) const = default;

  model::ObjectKey policy;
  // The route's Gateway, or the route itself if it has none.
  model::ObjectKey ancestor;
  Type type = Type::kApplied;
  std::string message;
};

struct OverlayPolicyResult {
  Policy policy;
  // Without conditions.
  model::Status status;
  LayerProblems problems;
  // What is wrong with it unless other policies complete it.
  Problems incomplete;
  Problems conflicts;
  // The Gateways that it names, and the targets that it cannot attach to, with why.
  std::vector<std::pair<model::ObjectKey, Problems>> ancestors;
};

OverlayPolicyResult TranslateOverlayPolicy(const model::Object& object, View& view);

// `uses` are the policy's, sorted.
model::Status OverlayPolicyStatus(const OverlayPolicyResult& result,
                                  const std::vector<PolicyUse>& uses);

// Where a policy attaches, without looking whether that exists.
std::vector<Policy::Target> TargetsOf(const model::Object& policy);

// Checks the filters, the provider and the plugins of one object's layers.
void CheckFilters(const std::vector<policy::Layer>& layers, View& view, Problems& invalid,
                  Problems& incomplete);

}  // namespace cuttle::translate
