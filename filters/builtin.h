#pragma once

#include <map>
#include <string_view>

#include "cuttle_filter.h"

namespace cuttle::filters {

using Entry = decltype(&cuttle_filter_entry);

// The filters that are linked in, by id. The host treats them just as it does a module.
const std::map<std::string_view, Entry>& Builtins();

}  // namespace cuttle::filters
