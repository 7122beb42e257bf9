#pragma once

#include "agent/translate/ingress/common/location.h"

// The protocol and the TLS with which a location speaks to its backends.
namespace cuttle::translate::ingress {

// One of HTTP, HTTPS, AUTO_HTTP, GRPC and GRPCS.
std::string_view BackendProtocol(const Location& location);

// Without balancing. For AUTO_HTTP it is that of a client with TLS. Unless proxy-ssl-name gives
// one, its TLS has no server name yet.
BackendConnection ReadConnection(Location& location);

}  // namespace cuttle::translate::ingress
