#pragma once

#include <vector>

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/translate/problem.h"
#include "agent/translate/scope.h"
#include "agent/translate/view.h"

namespace cuttle::translate {

// Adds the settings that run an OctopusRoute's convention to its own layer. A script that is
// missing or not granted is left out, so that the layout decides. Returns the Services whose pods
// the proxies must know of.
std::vector<Reach> AddConvention(const model::Object& route, View& view, policy::Layer& layer,
                                 Problems& unresolved);

}  // namespace cuttle::translate
