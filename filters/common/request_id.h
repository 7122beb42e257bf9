#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace cuttle::filters {

// The id that the request_id filter has given the request.
inline constexpr std::string_view kRequestIdAttribute = "request.id";

enum class IdFormat { kUuid, kHex };

// It is unique, and not secret.
class RandomId {
 public:
  explicit RandomId(IdFormat format);

  [[nodiscard]] std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, 36> bytes_;
  size_t size_;
};

}  // namespace cuttle::filters
