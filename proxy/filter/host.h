#pragma once

#include "cuttle_filter.h"

namespace cuttle::filter {

// The table that every filter gets.
extern const cuttle_host kHost;

}  // namespace cuttle::filter
