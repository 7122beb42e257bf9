#pragma once

#include <string>
#include <vector>

#include "proxy/http/message.h"

namespace cuttle::http {

// The methods other than its own that a backend may take a request for, sorted and in upper case.
// Rails, Express, Symfony and ASP.NET can take one from X-HTTP-Method-Override, X-HTTP-Method,
// X-Method-Override or the parameter _method, and Django reads "delete" as DELETE. Pure. For most
// requests it is empty, and allocates nothing. It has at most two, which is enough to refuse one.
std::vector<std::string> MethodOverridesOf(const RequestHead& request);

}  // namespace cuttle::http
