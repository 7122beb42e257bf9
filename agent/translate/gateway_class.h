#pragma once

#include <optional>

#include "agent/model/object.h"
#include "agent/translate/problem.h"

namespace cuttle::translate {

// Why a class with our controllerName is not accepted.
Problems CheckGatewayClass(const model::Object& gateway_class);

// Nothing for another controller's class.
std::optional<model::Status> TranslateGatewayClass(const model::Object& gateway_class);

}  // namespace cuttle::translate
