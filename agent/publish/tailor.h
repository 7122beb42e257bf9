#pragma once

#include <span>
#include <vector>

#include "cuttle/v1/discovery.pb.h"

// Fits a copy of a resource to the one who will receive it. Pure.
namespace cuttle::publish {

// Those that this agent knows and `hello` does not name.
std::vector<v1::Capability> LackingCapabilities(const v1::Hello& hello);

// A rule that needs one of `lacking` keeps its matches and becomes a failure.
void FailRulesThatNeed(std::span<const v1::Capability> lacking, v1::Resource& resource);

}  // namespace cuttle::publish
