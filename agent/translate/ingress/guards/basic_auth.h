#pragma once

#include <optional>

#include "agent/model/document.h"
#include "agent/translate/ingress/common/location.h"

namespace cuttle::translate::ingress {

// The `basicAuth` for auth-type and its companions. Nothing if there is none, or if it is broken.
std::optional<model::Node> ReadBasicAuth(Location& location);

}  // namespace cuttle::translate::ingress
