#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/translate/ingress/common/location.h"

namespace cuttle::translate::ingress {

// Where an auth service is asked. Its host is settled here, so that no request can change it and
// the rules of trust can be applied to it.
struct AuthUrl {
  // "scheme://host[:port]".
  std::string origin;
  // The path and the query, with variables.
  std::string target;
  // It follows from the Ingress's host or names, and so is the Ingress's choice whoever wrote the
  // URL.
  bool from_ingress = false;
};

// Nothing if the option is broken, which has then been reported.
std::optional<AuthUrl> ReadAuthUrl(Location& location, const OptionReader& options,
                                   std::string_view name);

// `text` with the values of the variables that ingress-nginx sets for each location.
std::string WithLocationVariables(std::string_view text, const Location& location);

}  // namespace cuttle::translate::ingress
