#pragma once

#include "absl/status/status.h"
#include "agent/model/object.h"
#include "cuttle/v1/route.pb.h"

// The parts of a Gateway API rule that name no other object, as the proxy takes them. Whether it
// would accept them is for the caller to check.
namespace cuttle::translate {

v1::Match TranslateMatch(const model::Match& match);

void SetRedirect(const model::Redirect& redirect, v1::Redirect& out);
void SetRewrite(const model::Rewrite& rewrite, v1::Rewrite& out);

// Fails if a header is in more than one of the lists.
absl::Status SetHeaderEdits(const model::HeaderModifier& modifier, v1::HeaderEdits& edits);

}  // namespace cuttle::translate
