#pragma once

#include <map>
#include <vector>

#include "agent/model/object.h"
#include "agent/model/static_config.h"

namespace cuttle::store {

// The config file's routes as objects. Each is named "UPSTREAM:METHODS:PATH", so that it keeps its
// rate bucket when others come and go, and a tie goes to the smaller upstream name.
std::map<model::ObjectKey, model::ObjectPtr> AsObjects(
    const std::vector<model::StaticRoute>& routes);

}  // namespace cuttle::store
