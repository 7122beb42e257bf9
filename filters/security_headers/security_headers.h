#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::security_headers {

// Adds HSTS, CSP and the like to responses.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::security_headers
