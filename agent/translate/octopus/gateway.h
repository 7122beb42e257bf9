#pragma once

#include <optional>

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/routes/virtual_gateway.h"

// OctopusGateway. It is a virtual gateway, and if it is dedicated it also has a listener.
namespace cuttle::translate::octopus {

// Nothing unless it has proxies of its own.
std::optional<ListenerGroup> PlanListeners(const model::ObjectPtr& gateway, View& view);

// Checks its defaults.
VirtualGatewayResult TranslateVirtualGateway(const model::Object& gateway, View& view);

// The status of a dedicated one, from that of its defaults and that of its listener.
model::Status DedicatedStatus(model::Status defaults, const model::Status& group);

}  // namespace cuttle::translate::octopus
