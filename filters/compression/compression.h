#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::compression {

// Compresses responses piece by piece, with the coding that the client likes best.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::compression
