#pragma once

#include <array>
#include <string>
#include <string_view>

namespace cuttle {

// Unlike absl::Hash, it is the same in every process, and nobody can find a collision.
std::array<unsigned char, 32> Sha256(std::string_view bytes);

// The same in hexadecimal.
std::string HexDigest(std::string_view bytes);

}  // namespace cuttle
