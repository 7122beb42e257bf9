#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/listeners/lower.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/policies/policy.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/routes/chain.h"
#include "agent/translate/core/view.h"

// A route is translated once for each place where it is served differently.
namespace cuttle::translate {

struct Scope {
  const Parent& parent;
  // Null unless it has policies that its Gateway's other listeners lack.
  const ParentListener* listener = nullptr;
  // The OctopusGateway that the route is attached to there, or null.
  const model::Object* virtual_gateway = nullptr;
  // The route carries bytes that we did not decrypt, so no policy adds TLS to them.
  bool opaque = false;
};

// The Services that a convention may name. Empty and zero stand for any.
struct Reach {
  auto operator<=>(const Reach&) const = default;

  std::string service;
  int port = 0;
};

// A route within one scope.
struct RulesResult {
  // Only the rules are set.
  v1::Route route;
  Output output;
  // The indexes of the rules that could not be honoured, and why.
  std::vector<size_t> invalid_rules;
  Problems invalid;
  Problems unresolved;
  // What is wrong with its policies and filters, and is not the route's own fault.
  Problems degraded;
  std::vector<PolicyUse> uses;
  std::vector<Reach> reaches;
};

// Leaves a rule that has a failure with nothing but its name and its matches.
void ClearIfFailed(v1::Rule& rule);

bool HasOwnPolicies(const Parent& parent, const ParentListener& listener, View& view);

// The policies of one route in one scope. It lives within one translation, and adds what it finds
// to `result`.
class RoutePolicies {
 public:
  RoutePolicies(const model::Object& route, const Scope& scope, View& view, RulesResult& result);

  // What holds for one rule.
  struct Overlaid {
    policy::Effective effective;
    // A layer whose policy cannot be honoured.
    const policy::Layer* broken = nullptr;
  };

  // `extensions` are the rule's ExtensionRefs, and `own` is null or what the route itself sets.
  // Both must outlive the result.
  Overlaid ForRule(std::string_view name, std::span<const Policy* const> extensions,
                   const policy::Layer* own);
  // A backend's ExtensionRefs are merged only with each other.
  Overlaid ForBackend(std::span<const Policy* const> extensions);

  // Gives a rule its filters and settings, or else makes it answer 500. Returns the faults that are
  // the route's own.
  Problems Apply(const Overlaid& overlaid, std::vector<const SharedFilters*> external_auth,
                 v1::Rule& rule);
  // Returns false if the backend must not be used.
  bool Apply(const Overlaid& overlaid, std::vector<const SharedFilters*> external_auth,
             v1::Backend& backend);

 private:
  // Policies that attach at one place, oldest first.
  using Level = std::vector<const Policy*>;

  Level Attached(const model::ObjectKey& target, std::string_view section);
  Overlaid Merge(const std::vector<Level>& levels, const policy::Layer* own, bool inherit);

  void ApplyToStream(const policy::Effective& effective, v1::Rule& rule);
  void ApplyConfigDefaults(const policy::Effective& effective, v1::Rule& rule);
  // These return the text for Rule.failure.
  std::string Blame(const policy::Layer& layer);
  std::string Blame(const Chain::Fault& fault, Problems& own);

  void Link(const std::vector<Chain::Link>& links,
            google::protobuf::RepeatedPtrField<std::string>& names);
  void Note(const policy::Layer& layer, PolicyUse::Type type, std::string message);

  const model::Object& route_;
  const Scope& scope_;
  View& view_;
  RulesResult& result_;
  // From the Gateway's down to the whole route's.
  std::vector<Level> levels_;
  // None, or the OctopusGateway's one.
  std::vector<policy::Layer> gateway_layers_;
};

}  // namespace cuttle::translate
