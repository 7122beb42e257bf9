#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "agent/translate/core/routes/chain.h"

// A setting is imposed if it is in the `overrides` of another namespace than the route's. These
// checks keep the route from bypassing it.
namespace cuttle::translate {

// The namespace that imposes `setting` on `route`. Empty if no other does.
std::string_view ImposerOf(const policy::Merged& setting, const model::Object& route);

// Whether this way to authenticate lets a request without credentials pass.
bool IsOptional(const policy::Merged* method);

// Adds a fault for each way in which a rule would get around another namespace's authorization, or
// would get hold of its token for fetching keys. `methods` are the rule's ways to authenticate.
void CheckImposed(const ChainInputs& inputs, std::span<const policy::Merged* const> methods,
                  View& view, std::vector<Chain::Fault>& faults);

}  // namespace cuttle::translate
