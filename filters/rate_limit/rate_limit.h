#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::rate_limit {

// Answers 429 past a rate, counted in this proxy or in a store that proxies share.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::rate_limit
