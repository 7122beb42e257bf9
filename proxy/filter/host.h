#pragma once

#include <string>
#include <string_view>

#include "cuttle_filter.h"

namespace cuttle::filter {

// The table that every filter gets.
extern const cuttle_host kHost;

// A filter's message as one line of valid text, of a bounded length.
std::string Printable(std::string_view message);

}  // namespace cuttle::filter
