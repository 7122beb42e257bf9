#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace cuttle::http {

// Holds the text of one request, and frees it all at once. A usual head fits without allocating.
class Arena {
 public:
  // Not defaulted, which would zero the first block on every request.
  Arena() {}  // NOLINT(modernize-use-equals-default)
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  char* Allocate(size_t size) {
    if (size > room_) Grow(size);
    room_ -= size;
    return std::exchange(next_, next_ + size);
  }

  std::string_view Copy(std::string_view text) { return Join({text}); }
  std::string_view Join(std::initializer_list<std::string_view> parts);

  // The memory that it holds besides itself.
  [[nodiscard]] size_t held() const;

 private:
  void Grow(size_t size);

  char* next_ = first_.data();
  size_t room_ = sizeof first_;
  absl::InlinedVector<std::pair<void*, size_t>, 2> blocks_;
  std::array<char, 896> first_;
};

}  // namespace cuttle::http
