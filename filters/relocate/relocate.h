#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::relocate {

// Undoes a route's path rewrite in the backend's redirects and cookies.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::relocate
