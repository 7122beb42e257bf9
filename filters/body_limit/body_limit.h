#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::body_limit {

// Answers 413 to a long request body, without holding any of it.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::body_limit
