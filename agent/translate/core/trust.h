#pragma once

#include <string_view>

#include "agent/model/object.h"
#include "agent/translate/core/view.h"

// Which objects are the administrator's, and which tenants may use the edge.
namespace cuttle::translate {

// Cuttle's own namespace, and those that the config file trusts.
bool IsTrusted(std::string_view ns, View& view);
// What comes from a file is, too.
bool IsTrusted(const model::Object& object, View& view);

// Whether it may put routes on the config file's listener.
bool MayUseEdge(const model::Object& object, View& view);

}  // namespace cuttle::translate
