#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "agent/model/object.h"
#include "cuttle/v1/route.pb.h"

// Stand-ins for a match that cannot be evaluated. Its rule answers 500, and if the match were just
// dropped, a wider rule would serve those requests without the rule's guards. So a stand-in takes
// every request that the match could have taken, and ranks at least as high. Pure.
namespace cuttle::translate {

// The effect of such a match, as a clause for status.
inline constexpr std::string_view kCouldMatch = "every request that it could match gets 500";

// `unknown` lists the fields of the match that we do not understand, such as ".path.type".
std::vector<v1::Match> WidenMatch(model::Match match, std::span<const std::string_view> unknown);

// For the `path` of an OctopusRoute.
v1::Match WidenPattern(std::string_view pattern);

}  // namespace cuttle::translate
