#pragma once

#include <optional>

#include "agent/model/object.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate::gateway_api {

// Why a class with our controllerName is not accepted, its parameters aside.
Problems CheckGatewayClass(const model::Object& gateway_class);

// Nothing for another controller's class.
std::optional<model::Status> TranslateGatewayClass(const model::Object& gateway_class, View& view);

}  // namespace cuttle::translate::gateway_api
