#pragma once

#include <string>

#include "agent/model/object.h"
#include "agent/translate/core/listeners/exposure.h"
#include "agent/translate/core/listeners/form.h"

namespace cuttle::translate::gateway_api {

// Honours a listener's tls.options, or refuses it. `plan` must have its protocol already.
void PlanTlsOptions(const model::Listener& spec, const std::string& field, const Exposure& exposure,
                    PlannedListener& plan);

}  // namespace cuttle::translate::gateway_api
