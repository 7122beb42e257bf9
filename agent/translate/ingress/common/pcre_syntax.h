#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// Parses a regular expression as nginx's PCRE does: on bytes, with the letters of ASCII. Pure.
namespace cuttle::translate::ingress::pcre {

inline constexpr size_t kMaxBytes = 4096;
inline constexpr int kMaxDepth = 32;
// Of a repeat.
inline constexpr int kMaxCount = 1000;

using ByteSet = std::bitset<256>;

// Flags such as (?i) and (?s) have been applied, and leave no node.
struct Node {
  enum class Kind : uint8_t {
    // One of `bytes`.
    kByte,
    // These take no byte. `text` is their spelling in RE2.
    kStart,
    kEnd,
    kBoundary,
    kSequence,
    kAlternatives,
    // The rest have one child.
    kRepeat,
    // `text` is its name, if it has one.
    kCapture,
    // A possessive repeat is one of these around a kRepeat.
    kAtomic,
    kLookahead,
    kLookbehind,
  };

  static constexpr int kUnbounded = -1;

  Kind kind = Kind::kSequence;
  std::vector<Node> children;
  ByteSet bytes;
  std::string text;
  int min = 0;
  int max = kUnbounded;
  bool lazy = false;
  bool negated = false;
};

// An error is a clause.
absl::StatusOr<Node> Parse(std::string_view pattern, bool any_case);

// With the other case of each of its letters.
ByteSet InBothCases(ByteSet bytes);

}  // namespace cuttle::translate::ingress::pcre
