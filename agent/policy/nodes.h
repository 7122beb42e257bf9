#pragma once

#include <string>
#include <vector>

#include "agent/model/compose.h"
#include "agent/model/document.h"
#include "agent/model/octopus.h"

// Values as filter configs and TrafficPolicies spell them.
namespace cuttle::policy {

model::Node Bool(bool value);
model::Node Time(model::Duration duration);
model::Node Strings(const std::vector<std::string>& strings);

// Zero if it is no duration.
model::Duration DurationOf(const model::Node& node);

}  // namespace cuttle::policy
