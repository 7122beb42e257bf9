#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "agent/model/object.h"
#include "cuttle/v1/route.pb.h"

// The parts of a Gateway API rule that name no other object, as the proxy takes them. Whether it
// would accept them is for the caller to check.
namespace cuttle::translate::gateway_api {

v1::Match TranslateMatch(const model::Match& match);
// Adds it to the rule, with a second match if that is what gives it its rank.
void AddMatch(v1::Match match, v1::Rule& rule);

// What replaces a match that cannot be evaluated: see core/routes/superset_regex.h. `unknown` lists
// the fields of the match that we do not understand, such as ".path.type".
std::vector<v1::Match> SupersetMatches(model::Match match,
                                       std::span<const std::string_view> unknown);

void SetRedirect(const model::Redirect& redirect, v1::Redirect& out);
void SetRewrite(const model::Rewrite& rewrite, v1::Rewrite& out);

// Removes the edits of headers that the proxy manages, where ignoring the edit does no harm, and
// returns their names. Such edits are common in configs that come from other proxies.
std::vector<std::string> TakeHarmlessHeaders(model::HeaderModifier& modifier);

// Fails if a header is in more than one of the lists.
absl::Status SetHeaderEdits(const model::HeaderModifier& modifier, v1::HeaderEdits& edits);

}  // namespace cuttle::translate::gateway_api
