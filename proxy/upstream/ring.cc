#include "proxy/upstream/ring.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {
namespace {

// With this many, shares differ by about a tenth.
constexpr uint64_t kPointsPerWeight = 128;
// Past this, weights are scaled down together.
constexpr uint64_t kMaxPoints = uint64_t{1} << 18;

}  // namespace

std::string Ring::KeyOf(std::span<const Host> hosts) {
  std::string key;
  for (const Host& host : hosts) absl::StrAppend(&key, absl::Hex(host.id), "*", host.weight, ",");
  return key;
}

Ring::Ring(std::span<const Host> hosts) {
  uint64_t wanted = 0;
  for (const Host& host : hosts) wanted += host.weight * kPointsPerWeight;
  const uint64_t scale = std::bit_ceil((wanted / kMaxPoints) + 1);
  points.reserve(wanted / scale);
  for (uint32_t index = 0; index < hosts.size(); ++index) {
    const Host& host = hosts[index];
    const uint64_t count = std::max<uint64_t>(host.weight * kPointsPerWeight / scale, 1);
    for (uint64_t i = 0; i < count; ++i) points.push_back({Mix(host.id + i), index});
  }
  std::ranges::sort(points, {}, &Point::position);
}

}  // namespace cuttle::upstream
