#pragma once

#include <string>

namespace cuttle {

// Says what is wrong with an address flag, or returns "" if it is "host:port", "[v6]:port" or
// ":port". The host is not resolved.
std::string CheckAddress(const std::string& address);

}  // namespace cuttle
