#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::request_id {

// Gives each request an id, for the backend, the client and later filters.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::request_id
