#pragma once

#include <chrono>

#include "google/protobuf/duration.pb.h"

namespace cuttle::io {

// Stands for no limit, and is short enough to add to any time.
inline constexpr std::chrono::nanoseconds kForever = std::chrono::years(100);

// A snapshot's duration, or `fallback` if that is not positive.
inline std::chrono::nanoseconds DurationOr(const google::protobuf::Duration& duration,
                                           std::chrono::nanoseconds fallback) {
  const std::chrono::seconds seconds(duration.seconds());
  if (seconds >= std::chrono::years(100)) return kForever;
  if (seconds.count() < 0) return fallback;
  const auto value = seconds + std::chrono::nanoseconds(duration.nanos());
  return value.count() > 0 ? value : fallback;
}

}  // namespace cuttle::io
