#include "filters/common/request_id.h"

#include <algorithm>
#include <cstdint>

#include "absl/numeric/int128.h"
#include "absl/random/random.h"

namespace cuttle::filters {

RandomId::RandomId(IdFormat format) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::string_view pattern = format == IdFormat::kUuid
                                       ? "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx"
                                       : "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
  thread_local absl::BitGen random;
  absl::uint128 bits = absl::MakeUint128(random(), random());
  size_ = pattern.size();
  std::ranges::transform(pattern, bytes_.begin(), [&](char place) {
    if (place != 'x' && place != 'y') return place;
    const uint64_t digit = absl::Uint128Low64(bits) % 16;
    bits >>= 4;
    return kDigits[place == 'x' ? digit : 8 + (digit % 4)];
  });
}

}  // namespace cuttle::filters
