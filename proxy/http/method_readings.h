#pragma once

#include <string>
#include <vector>

#include "proxy/http/message.h"

namespace cuttle::http {

// The methods other than its own that a backend may take a request for. Rails, Express, Symfony and
// ASP.NET can take one from X-HTTP-Method-Override, X-HTTP-Method, X-Method-Override or the
// parameter _method, Django reads "delete" as DELETE, and most answer HEAD by running their GET.
struct MethodReadings {
  // In upper case: at most two overrides, which is enough to refuse one, and then GET for HEAD.
  std::vector<std::string> others;
  bool several_overrides = false;
};

// Pure. For most requests there are none, and it allocates nothing.
MethodReadings MethodReadingsOf(const RequestHead& request);

}  // namespace cuttle::http
