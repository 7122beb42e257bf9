#pragma once

#include <optional>
#include <string>

#include "agent/translate/core/view.h"

namespace cuttle::translate::ingress {

// The IngressHost for a hostname. Nothing if no Ingress that we serve names it, unless `always`.
std::optional<model::Object> DeriveHost(const std::string& hostname, bool always, View& view);

// Whether the path is a regular expression by the Ingress's own wish. One such path makes all of
// its host's paths so.
bool AsksForRegex(const model::Ingress& ingress, const std::string& path);

}  // namespace cuttle::translate::ingress
