#include "proxy/io/memory.h"

#include <array>
#include <new>
#include <utility>

#include "proxy/io/usage.h"

namespace cuttle::io {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kKeptBytesPerSize = 0;
#else
constexpr size_t kKeptBytesPerSize = size_t{1} << 20;
#endif

struct FreeBlockHeader {
  FreeBlockHeader* next;
};

struct FreeList {
  FreeBlockHeader* first = nullptr;
  size_t bytes = 0;
};

// Indexed by the logarithm of the block size.
constinit thread_local std::array<FreeList, 64> free_lists;

}  // namespace

void* AllocateBlock(size_t size) {
  FreeList& list = free_lists[std::countr_zero(size)];
  FreeBlockHeader* const block = list.first;
  if (block == nullptr) {
    NoteHeld(static_cast<ptrdiff_t>(size));
    return ::operator new(size);
  }
  list.first = block->next;
  list.bytes -= size;
  return block;
}

void FreeBlock(void* block, size_t size) {
  FreeList& list = free_lists[std::countr_zero(size)];
  if (list.bytes + size > kKeptBytesPerSize) {
    NoteHeld(-static_cast<ptrdiff_t>(size));
    ::operator delete(block);
    return;
  }
  list.first = new (block) FreeBlockHeader{list.first};
  list.bytes += size;
}

void ReleaseBlocks() {
  for (FreeList& list : free_lists) {
    while (FreeBlockHeader* const block = list.first) {
      list.first = block->next;
      ::operator delete(block);
    }
    NoteHeld(-static_cast<ptrdiff_t>(std::exchange(list.bytes, 0)));
  }
}

}  // namespace cuttle::io
