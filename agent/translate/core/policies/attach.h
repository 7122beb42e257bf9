#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/translate/core/policies/layers.h"
#include "agent/translate/core/policies/policy.h"

// Checks a policy and attaches it to its targets.
namespace cuttle::translate {

// What a front end makes of a policy.
struct PolicyForm {
  struct Target {
    std::string field;
    model::PolicyTarget written;
  };

  const model::Object& object;
  // With their references as they were written.
  std::vector<policy::Layer> layers;
  std::vector<Target> targets;
  // A sentence that says which kinds it can target.
  std::string_view target_hint;
};

struct OverlayPolicyResult {
  Policy policy;
  // Without conditions.
  model::Status status;
  LayerProblems problems;
  // What is wrong with it unless other policies complete it.
  Problems incomplete;
  Problems conflicts;
  // Settings that do nothing at one of its targets.
  Problems ineffective;
  // The Gateways that it names, and the targets that it cannot attach to, with why.
  std::vector<std::pair<model::ObjectKey, Problems>> ancestors;
};

OverlayPolicyResult AttachPolicy(const PolicyForm& form, View& view);

// Sums up a policy and what routes have found out about it, for one list of conditions.
class PolicyReport {
 public:
  // `applied`: some route has the policy.
  PolicyReport(const OverlayPolicyResult& result, bool applied);

  void Add(const PolicyUse& use);
  [[nodiscard]] std::vector<model::Condition> Conditions() const;

  // The targets that it cannot attach to. The first kind is reported under Accepted, and the second
  // under ResolvedRefs.
  Problems rejected_targets;
  Problems awaited_targets;

 private:
  const OverlayPolicyResult& result_;
  Problems invalid_;
  Problems overridden_;
  Problems degraded_;
};

// Checks the filters, the provider and the plugins of one object's layers.
void CheckFilters(const std::vector<policy::Layer>& layers, View& view, Problems& invalid,
                  Problems& incomplete);

}  // namespace cuttle::translate
