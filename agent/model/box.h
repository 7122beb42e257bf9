#pragma once

#include <memory>
#include <utility>

namespace cuttle::model {

// A value that lives on the heap, so that a variant of boxes is not as large as its largest kind.
// It copies and compares as the value does. One that has been moved from may only be replaced.
template <typename T>
class Box {
 public:
  Box() : Box(T()) {}
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the value.
  Box(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Box(const Box& other) : Box(*other) {}
  Box(Box&&) noexcept = default;
  ~Box() = default;

  Box& operator=(Box other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  bool operator==(const Box& other) const { return *value_ == *other; }
  const T& operator*() const { return *value_; }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace cuttle::model
