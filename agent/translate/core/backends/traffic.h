#pragma once

#include <string>
#include <string_view>

#include "agent/translate/core/view.h"
#include "cuttle/v1/snapshot.pb.h"

// Session persistence and retry budgets, which a backend may have whatever route leads to it.
namespace cuttle::translate {

// The XBackendTrafficPolicy that holds for a backend: the oldest that is valid. Null if there is
// none.
const model::Object* FindBackendTrafficPolicy(const model::ObjectKey& backend, View& view);

// Rules must not overwrite each other's cookie, and replicas must agree, so this is a hash of where
// the affinity is set. `part` tells the rules of one `owner` apart.
std::string DefaultCookieName(const model::ObjectKey& owner, std::string_view part);

v1::Affinity ToAffinity(const model::SessionPersistence& session, const model::ObjectKey& owner,
                        std::string_view part = "");

void SetRetryBudget(const model::RetryBudget& budget, v1::RetryBudget& out);

}  // namespace cuttle::translate
