#pragma once

#include <string>
#include <string_view>

namespace cuttle {

// Someone else's text as one line of UTF-8, which can neither forge a log's line nor drive a
// terminal. A control character, or a byte that is not UTF-8, is written as \xNN.
std::string Printable(std::string_view text);

}  // namespace cuttle
