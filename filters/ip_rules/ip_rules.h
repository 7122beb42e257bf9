#pragma once

#include "cuttle_filter.h"

namespace cuttle::filters::ip_rules {

// Answers 403 to clients outside an allow list or inside a deny list.
const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::ip_rules
