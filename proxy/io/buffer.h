#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "proxy/io/memory.h"

namespace cuttle::io {

// A queue of bytes in one piece. It holds a pooled block only while it holds bytes, so an idle
// connection has none. It has no limit of its own: whoever fills it applies backpressure.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept
      : block_(std::exchange(other.block_, nullptr)),
        capacity_(std::exchange(other.capacity_, 0)),
        begin_(std::exchange(other.begin_, 0)),
        end_(std::exchange(other.end_, 0)) {}
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer() { Clear(); }

  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] size_t size() const { return end_ - begin_; }
  // The memory that it holds.
  [[nodiscard]] size_t capacity() const { return capacity_; }

  // Valid until the buffer next changes.
  [[nodiscard]] std::string_view view() const { return {block_ + begin_, size()}; }

  // Returns room for `size` bytes. Commit says how many of them were filled.
  char* Reserve(size_t size) {
    if (capacity_ - end_ < size) Grow(size);
    return block_ + end_;
  }

  void Commit(size_t size) {
    end_ += size;
    if (empty()) Clear();
  }

  void Append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(Reserve(bytes.size()), bytes.data(), bytes.size());
    end_ += bytes.size();
  }

  void Consume(size_t size) {
    begin_ += size;
    if (empty()) Clear();
  }

  void Clear() {
    if (block_ != nullptr) FreeBlock(block_, capacity_);
    block_ = nullptr;
    capacity_ = begin_ = end_ = 0;
  }

 private:
  void Grow(size_t extra);

  char* block_ = nullptr;
  uint32_t capacity_ = 0;
  uint32_t begin_ = 0;
  uint32_t end_ = 0;
};

}  // namespace cuttle::io
