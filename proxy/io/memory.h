#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

// Each thread recycles its own blocks of memory, so that a request in the steady state never calls
// malloc. Under ASan nothing is recycled, or the pool would hide use after free.
namespace cuttle::io {

inline constexpr size_t kSmallestBlock = 256;

// The size of the block that holds `size` bytes.
constexpr size_t BlockSize(size_t size) {
  return size <= kSmallestBlock ? kSmallestBlock : std::bit_ceil(size);
}

// `size` must come from BlockSize.
void* AllocateBlock(size_t size);
void FreeBlock(void* block, size_t size);

// Gives back what this thread has kept. Call it before the thread ends, and when memory is short.
void ReleaseBlocks();

// Starts to load memory that is not likely to be cached, all of its lines at once.
inline void Prefetch(const void* begin, size_t size) {
  constexpr size_t kLine = 64;
  const auto first = reinterpret_cast<uintptr_t>(begin);
  for (uintptr_t line = first & ~(kLine - 1); line < first + size; line += kLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
  }
}

// A base for objects that are made and destroyed for every request.
struct Pooled {
  static void* operator new(size_t size) { return AllocateBlock(BlockSize(size)); }
  static void operator delete(void* block, size_t size) { FreeBlock(block, BlockSize(size)); }
};

}  // namespace cuttle::io
