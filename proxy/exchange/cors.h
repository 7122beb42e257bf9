#pragma once

#include <string_view>

#include "proxy/http/message.h"
#include "proxy/routing/actions.h"

namespace cuttle::exchange {

// Whether this is a browser asking for permission, and not just any OPTIONS request.
bool IsPreflight(const http::RequestHead& request);

// Adds what a preflight's answer has besides the headers of AddCorsHeaders.
void AddPreflightHeaders(const routing::Cors& cors, http::Request& request,
                         http::Headers& response);

// Makes the policy's decision about `origin` the only one in the response.
void AddCorsHeaders(const routing::Cors& cors, std::string_view origin, http::Arena& arena,
                    http::Headers& response);

}  // namespace cuttle::exchange
