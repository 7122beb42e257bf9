#pragma once

#include <optional>

#include "agent/translate/ingress/common/location.h"

// The default backends, and the error pages that they make.
namespace cuttle::translate::ingress {

// The first port of the administrator's kubernetes.ingress.default_backend, if there is one.
std::optional<BackendForm> ControllerDefaultBackend(Location& location);

// The first port of the Service in the annotation default-backend, if there is one.
std::optional<BackendForm> OwnDefaultBackend(Location& location);

// `own` is what OwnDefaultBackend gave.
void AddErrorPages(Location& location, const std::optional<BackendForm>& own);

}  // namespace cuttle::translate::ingress
