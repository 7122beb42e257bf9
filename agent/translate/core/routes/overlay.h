#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/translate/core/routes/chain.h"
#include "agent/translate/core/routes/form.h"
#include "agent/translate/core/routes/result.h"

namespace cuttle::translate {

// All that a route's rules depend on where it is attached. They are lowered once for each distinct
// placement.
struct Placement {
  const Parent& parent;
  // Null unless it has policies that its Gateway's other listeners lack.
  const ParentListener* listener = nullptr;
  // Null if it has none there.
  const model::Object* virtual_gateway = nullptr;
  // The route carries bytes that we did not decrypt, so no policy adds TLS to them.
  bool opaque = false;
};

// A route in one placement.
struct PlacedRoute {
  v1::Route route;
  Output output;
  Findings findings;
  std::vector<PolicyUse> policies;
  std::vector<ServicePattern> dynamic_backends;
};

// The policies of one route in one placement. It lives within one translation, and adds what it
// finds to `result`.
class RoutePolicies {
 public:
  RoutePolicies(const RouteForm& route, const Placement& placement, View& view,
                PlacedRoute& result);

  // What holds for one rule.
  struct Overlaid {
    policy::Effective effective;
    // A layer whose policy cannot be honoured.
    const policy::Layer* broken = nullptr;
    // What tells the rule from the route's others.
    std::string_view rule;
  };

  // `extensions` are the rule's ExtensionRefs, and `own` has what the route itself sets.
  // Both must outlive the result.
  Overlaid ForRule(std::string_view name, std::span<const Policy* const> extensions,
                   const RuleForm& own);
  // A backend's ExtensionRefs are merged only with each other.
  Overlaid ForBackend(std::span<const Policy* const> extensions);

  // Gives a rule its filters and settings, or else makes it answer 500. Returns the faults that are
  // the route's own.
  Problems Apply(const Overlaid& overlaid, std::vector<const SharedFilters*> external_auth,
                 v1::Rule& rule);
  // Returns false if the backend must not be used.
  bool Apply(const Overlaid& overlaid, std::vector<const SharedFilters*> external_auth,
             v1::Backend& backend);

  // The filters of a backend or, as `partial`, one of a listener. Its faults have not been
  // reported.
  Chain FiltersOnly(const Overlaid& overlaid, std::vector<const SharedFilters*> external_auth,
                    bool partial);
  // These tell the policy or the route at fault, and return the text for Rule.failure.
  std::string ReportFault(const policy::Layer& layer);
  std::string ReportFault(const Chain::Fault& fault, Problems& own);
  void AddFilters(const std::vector<Chain::Link>& links,
                  google::protobuf::RepeatedPtrField<std::string>& names);

 private:
  // Policies that attach at one place, oldest first.
  using Level = std::vector<const Policy*>;

  Level Attached(const model::ObjectKey& target, std::string_view section);
  // `own` is null for a backend, which inherits nothing.
  Overlaid Merge(const std::vector<Level>& levels, const RuleForm* own);

  void ApplyToStream(const policy::Effective& effective, v1::Rule& rule);
  void ApplyConfigDefaults(const policy::Effective& effective, v1::Rule& rule);
  void FinishAffinity(const Overlaid& overlaid, v1::Rule& rule, Problems& own);
  void RecordUse(const policy::Layer& layer, PolicyUse::Type type, std::string message);

  const RouteForm& form_;
  const model::Object& route_;
  const Placement& placement_;
  View& view_;
  PlacedRoute& result_;
  // From the Gateway's down to the whole route's.
  std::vector<Level> levels_;
  // None, or the virtual gateway's one.
  std::vector<policy::Layer> gateway_layers_;
};

// Leaves a rule that cannot be served its matches, or a wider rule would take its traffic, and the
// names of its endpoints, or another rule's rewrite would reach its paths on them.
void CloseRule(v1::Rule& rule);

}  // namespace cuttle::translate
