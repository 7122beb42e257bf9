#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::error_pages {

// Gives a fixed reply, or replaces the bodies of responses by status and cause.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::error_pages
