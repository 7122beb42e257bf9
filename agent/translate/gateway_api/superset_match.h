#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "agent/model/object.h"
#include "cuttle/v1/route.pb.h"

namespace cuttle::translate::gateway_api {

// What replaces a match that cannot be evaluated: see core/routes/superset_regex.h. Pure.
// `unknown` lists the fields of the match that we do not understand, such as ".path.type".
std::vector<v1::Match> SupersetMatches(model::Match match,
                                       std::span<const std::string_view> unknown);

}  // namespace cuttle::translate::gateway_api
