#pragma once

#include <chrono>
#include <string>

#include "agent/model/document.h"

// Builds documents, writes them as JSON and compares them. Pure.
namespace cuttle::model {

using json::Bool;
using json::Integer;
using json::List;
using json::Map;
using json::Set;
using json::String;
using json::StringList;

// A duration as filter configs and TrafficPolicies spell it.
Node Time(std::chrono::milliseconds duration);
// Zero if it is no duration.
std::chrono::milliseconds DurationOf(const Node& node);

// A script or a key that is not UTF-8 stays so, and is refused where the result is parsed.
std::string ToJson(const Node& node);

// Equality as the API server has it: the order of members does not count, and an empty list is as
// good as none.
bool Equivalent(const Node& a, const Node& b);

}  // namespace cuttle::model
