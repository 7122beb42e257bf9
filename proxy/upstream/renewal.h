#pragma once

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "proxy/io/resolver.h"

namespace cuttle::upstream {

// What a name stands for after a lookup, and for how long.
struct Renewal {
  // Sorted.
  std::vector<io::Address> addresses;
  io::Duration ttl;
};

// An outage of DNS says nothing about the name, so then the `last` addresses stand.
inline Renewal Renew(io::Resolver::Answer answer, const std::vector<io::Address>& last) {
  // The shorter is also the wait after a failure.
  constexpr io::Duration kShortestTtl = std::chrono::seconds(1);
  constexpr io::Duration kLongestTtl = std::chrono::minutes(5);

  if (!answer.status.ok() && !absl::IsNotFound(answer.status)) answer.addresses = last;
  std::ranges::sort(answer.addresses);
  return {std::move(answer.addresses), std::clamp(answer.ttl, kShortestTtl, kLongestTtl)};
}

}  // namespace cuttle::upstream
