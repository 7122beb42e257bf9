#pragma once

#include <string_view>

#include "agent/model/object.h"
#include "agent/translate/core/view.h"

// What is the administrator's, and what tenants may do.
namespace cuttle::translate {

// Cuttle's own namespace, and those that the config file trusts.
bool IsTrusted(std::string_view ns, View& view);
// What comes from a file is, too.
bool IsTrusted(const model::Object& object, View& view);

// Whether it may put routes on the config file's listener.
bool MayUseEdge(const model::Object& object, View& view);

// Whether conventions may send requests into this namespace.
bool IsInReach(std::string_view ns, View& view);

// Whether `host` is plainly loopback, link-local or unspecified. A proxy checks again after DNS.
bool IsLocal(const std::string& host);

}  // namespace cuttle::translate
