#pragma once

#include "agent/model/object.h"
#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/options.h"

namespace cuttle::translate::gateway_api {

// Settles which addresses a Gateway binds and reports. One that leads to the proxies from outside
// is reported and not bound. `group` must have its exposure already.
void PlanAddresses(const model::Object& gateway, const Options& options, ListenerGroup& group);

}  // namespace cuttle::translate::gateway_api
