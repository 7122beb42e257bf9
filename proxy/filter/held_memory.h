#pragma once

#include <cstddef>
#include <utility>

#include "proxy/io/usage.h"

namespace cuttle::filter {

// Counts memory that is not in pooled blocks against the process's budget, until it is destroyed.
class HeldMemory {
 public:
  HeldMemory() = default;
  HeldMemory(const HeldMemory&) = delete;
  HeldMemory& operator=(const HeldMemory&) = delete;
  ~HeldMemory() { Set(0); }

  void Set(size_t bytes) {
    if (bytes != bytes_) io::NoteHeld(static_cast<ptrdiff_t>(bytes - std::exchange(bytes_, bytes)));
  }
  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  size_t bytes_ = 0;
};

}  // namespace cuttle::filter
