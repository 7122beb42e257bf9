#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

namespace cuttle::filters::auth {

// Stands for a secret as a key: the time that a lookup takes tells nothing of what was hashed.
using Digest = std::array<uint8_t, 32>;

// SHA-256 of the parts with their lengths, so that ("ab", "c") and ("a", "bc") differ.
Digest DigestOf(std::span<const std::string_view> parts);
inline Digest DigestOf(std::initializer_list<std::string_view> parts) {
  return DigestOf(std::span(parts));
}

}  // namespace cuttle::filters::auth
