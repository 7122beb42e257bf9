#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuttle::source {

// The CIDR blocks that make up an address, a block, or a range "FROM-TO" with both ends. None if
// `text` is not one of those.
std::vector<std::string> ToCidrs(std::string_view text);

}  // namespace cuttle::source
