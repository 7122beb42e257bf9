#include "proxy/http/h2/memory.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>

#include "proxy/io/memory.h"

namespace cuttle::h2 {
namespace {

// nghttp2 does not say how large the memory was that it frees, so that is kept in front.
struct alignas(std::max_align_t) Allocation {
  size_t size;
};

constexpr size_t kLargestPooled = 512;

void* Allocate(size_t size, void* /*data*/) {
  const size_t whole = sizeof(Allocation) + size;
  void* const memory =
      whole <= kLargestPooled ? io::AllocateBlock(io::BlockSize(whole)) : ::operator new(whole);
  return new (memory) Allocation{size} + 1;
}

void Free(void* memory, void* /*data*/) {
  if (memory == nullptr) return;
  Allocation* const front = static_cast<Allocation*>(memory) - 1;
  const size_t whole = sizeof(Allocation) + front->size;
  whole <= kLargestPooled ? io::FreeBlock(front, io::BlockSize(whole)) : ::operator delete(front);
}

void* AllocateZeroed(size_t count, size_t size, void* data) {
  return std::memset(Allocate(count * size, data), 0, count * size);
}

void* Reallocate(void* old, size_t size, void* data) {
  void* const memory = Allocate(size, data);
  if (old != nullptr) {
    std::memcpy(memory, old, std::min(size, (static_cast<Allocation*>(old) - 1)->size));
  }
  Free(old, data);
  return memory;
}

}  // namespace

nghttp2_mem* PooledMemory() {
  static nghttp2_mem memory = {
      .malloc = Allocate, .free = Free, .calloc = AllocateZeroed, .realloc = Reallocate};
  return &memory;
}

}  // namespace cuttle::h2
