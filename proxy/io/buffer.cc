#include "proxy/io/buffer.h"

#include <algorithm>

#include "absl/log/check.h"

namespace cuttle::io {

void Buffer::Grow(size_t extra) {
  // Most messages fit this, head and body together.
  constexpr size_t kFirstBlock = 2048;
  constexpr size_t kLargestBlock = size_t{1} << 31;

  const size_t held = size();
  // Sliding is worth it only if it frees at least as much as it moves.
  if (held + extra <= capacity_ && begin_ >= held) {
    std::memmove(block_, block_ + begin_, held);
  } else {
    const size_t capacity = BlockSize(std::max({held + extra, held * 2, kFirstBlock}));
    CHECK_LE(capacity, kLargestBlock);
    char* const block = static_cast<char*>(AllocateBlock(capacity));
    if (block_ != nullptr) {
      std::memcpy(block, block_ + begin_, held);
      FreeBlock(block_, capacity_);
    }
    block_ = block;
    capacity_ = capacity;
  }
  begin_ = 0;
  end_ = held;
}

}  // namespace cuttle::io
