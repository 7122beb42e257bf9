#include "proxy/http/arena.h"

#include <algorithm>

#include "proxy/io/memory.h"

namespace cuttle::http {

Arena::~Arena() {
  for (const auto& [block, size] : blocks_) io::FreeBlock(block, size);
}

std::string_view Arena::Join(std::initializer_list<std::string_view> parts) {
  size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  char* const joined = Allocate(size);
  char* out = joined;
  for (const std::string_view part : parts) out = std::ranges::copy(part, out).out;
  return {joined, size};
}

size_t Arena::held() const {
  size_t total = 0;
  for (const auto& [block, size] : blocks_) total += size;
  return total;
}

void Arena::Grow(size_t size) {
  room_ = io::BlockSize(std::max<size_t>(size, 4096));
  next_ = static_cast<char*>(io::AllocateBlock(room_));
  blocks_.emplace_back(next_, room_);
}

}  // namespace cuttle::http
