#pragma once

#include "cuttle_filter.h"

// Authenticates by asking an RFC 7662 endpoint about a token.
namespace cuttle::filters::introspection {

const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::introspection
