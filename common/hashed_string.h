#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "absl/hash/hash.h"

namespace cuttle {

// An immutable string that may be large, and is used as a key many times. Copying it, hashing it
// and comparing it with a copy take constant time. Other comparisons go by the bytes.
class HashedString {
 public:
  HashedString() : HashedString("") {}
  explicit HashedString(std::string text)
      : text_(std::make_shared<const std::string>(std::move(text))), hash_(absl::HashOf(*text_)) {}

  bool operator==(const HashedString& other) const {
    return text_ == other.text_ || (hash_ == other.hash_ && *text_ == *other.text_);
  }

  template <typename H>
  friend H AbslHashValue(H state, const HashedString& value) {
    return H::combine(std::move(state), value.hash_);
  }

 private:
  std::shared_ptr<const std::string> text_;
  size_t hash_;
};

}  // namespace cuttle
