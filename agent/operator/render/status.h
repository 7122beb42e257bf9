#pragma once

#include <optional>

#include "absl/time/time.h"
#include "agent/operator/render/component.h"

// What the operator tells users. Pure.
namespace cuttle::lifecycle {

// The `status` of a component's CuttleStatus. `live` is the one that it has.
Node RenderStatus(const Plan& plan, const Node& live, absl::Time now);

// A tenant cannot read CuttleStatus, so a gateway has a condition of the operator's while there is
// a fault. Returns all of its conditions if they must change.
std::optional<Node> RenderOwnerConditions(const Unit& unit, absl::Time now);

}  // namespace cuttle::lifecycle
