#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::credentials {

// Hides credentials from the filters that follow, and from the backend. The agent puts it between
// the filters of different owners: see agent/translate/core/routes/credentials.h.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::credentials
