#pragma once

#include <string>
#include <string_view>

namespace cuttle {

// SHA-256 in hexadecimal. Unlike absl::Hash, it is the same in every process.
std::string HexDigest(std::string_view bytes);

}  // namespace cuttle
