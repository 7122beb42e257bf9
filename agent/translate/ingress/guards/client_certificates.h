#pragma once

#include <string_view>

#include "agent/translate/ingress/common/location.h"

namespace cuttle::translate::ingress {

inline constexpr std::string_view kAcmeChallengePath = "/.well-known/acme-challenge";

// The auth-tls-* of the location's host. `exempt`: the location is one of no-auth-locations.
void AddClientCertificateCheck(Location& location, bool exempt);

}  // namespace cuttle::translate::ingress
