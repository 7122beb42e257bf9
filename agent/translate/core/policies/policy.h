#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "agent/policy/overlay.h"
#include "agent/policy/targets.h"

// What routes see of a policy, and what they report back to it.
namespace cuttle::translate {

// It holds only what routes depend on, since all of its targets are translated again when it
// changes.
struct Policy {
  bool operator==(const Policy&) const = default;

  std::vector<policy::Target> targets;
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

}  // namespace cuttle::translate
