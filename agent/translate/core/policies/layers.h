#pragma once

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

struct LayerProblems {
  Problems invalid;
  Problems unresolved;
};

// Puts into `layer` what its references to Secrets and ConfigMaps lead to, and checks the values
// that are no filter's. A field that fails is marked as broken, and so is one whose Secret is still
// awaited: the routes that it should protect must not be served without it meanwhile.
void ResolveLayer(const model::Object& source, View& view, policy::Layer& layer,
                  LayerProblems& problems);

// Marks the listener settings that are no good. It needs no view, as they refer to nothing.
void CheckClients(policy::Layer& layer, Problems& problems);

}  // namespace cuttle::translate
