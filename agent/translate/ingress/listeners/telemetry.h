#pragma once

#include "agent/translate/ingress/common/server.h"
#include "cuttle/v1/route.pb.h"

namespace cuttle::translate::ingress {

// For a rule of no Ingress. This is also where the mistakes in the ConfigMap's keys are found.
v1::RuleTelemetry ReadDefaultTelemetry(Server& server);

}  // namespace cuttle::translate::ingress
