#include "proxy/http/h2/memory.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>

#include "proxy/io/memory.h"
#include "proxy/io/usage.h"

namespace cuttle::h2 {
namespace {

// nghttp2 does not say how large the memory was that it frees, so that is kept in front.
struct alignas(std::max_align_t) Allocation {
  size_t size;
};

constexpr size_t kLargestPooled = 512;

void* Allocate(size_t size, void* held) {
  const size_t whole = sizeof(Allocation) + size;
  *static_cast<size_t*>(held) += whole;
  if (whole > kLargestPooled) io::NoteHeld(static_cast<ptrdiff_t>(whole));
  void* const memory =
      whole <= kLargestPooled ? io::AllocateBlock(io::BlockSize(whole)) : ::operator new(whole);
  return new (memory) Allocation{size} + 1;
}

void Free(void* memory, void* held) {
  if (memory == nullptr) return;
  Allocation* const front = static_cast<Allocation*>(memory) - 1;
  const size_t whole = sizeof(Allocation) + front->size;
  *static_cast<size_t*>(held) -= whole;
  if (whole > kLargestPooled) io::NoteHeld(-static_cast<ptrdiff_t>(whole));
  whole <= kLargestPooled ? io::FreeBlock(front, io::BlockSize(whole)) : ::operator delete(front);
}

void* AllocateZeroed(size_t count, size_t size, void* held) {
  return std::memset(Allocate(count * size, held), 0, count * size);
}

void* Reallocate(void* old, size_t size, void* held) {
  void* const memory = Allocate(size, held);
  if (old != nullptr) {
    std::memcpy(memory, old, std::min(size, (static_cast<Allocation*>(old) - 1)->size));
  }
  Free(old, held);
  return memory;
}

}  // namespace

nghttp2_mem PooledMemory(size_t& held) {
  return {.mem_user_data = &held,
          .malloc = Allocate,
          .free = Free,
          .calloc = AllocateZeroed,
          .realloc = Reallocate};
}

}  // namespace cuttle::h2
