#pragma once

#include <optional>

#include "agent/translate/core/listeners/form.h"

// Gateway and ListenerSet.
namespace cuttle::translate::gateway_api {

// Nothing if the object is not ours to serve.
std::optional<ListenerGroup> PlanListeners(const model::ObjectPtr& object, View& view);

// Whether another installation with our controllerName may serve this Gateway or ListenerSet, which
// we do not.
bool MayBeForeign(const model::ObjectKey& parent, View& view);

}  // namespace cuttle::translate::gateway_api
