#pragma once

#include <chrono>
#include <cstdint>

// What the proxy takes for a setting that the snapshot leaves out. The manual has these from
// agent/policy/schema.yaml, and schema_test.cc there keeps the two in step.
namespace cuttle::defaults {

inline constexpr std::chrono::seconds kPauseTimeout(10);
inline constexpr std::chrono::minutes kIdleTimeout(5);
inline constexpr std::chrono::milliseconds kRetryBackoff(25);
inline constexpr char kProbePath[] = "/";
inline constexpr std::chrono::seconds kProbeInterval(5);
inline constexpr std::chrono::seconds kProbeTimeout(2);
inline constexpr uint32_t kHealthyThreshold = 2;
inline constexpr uint32_t kUnhealthyThreshold = 3;
inline constexpr uint32_t kEjectionFailures = 5;
inline constexpr std::chrono::seconds kEjectionDuration(10);
inline constexpr uint32_t kBreakerMinRequests = 10;
inline constexpr std::chrono::seconds kBreakerOpenDuration(30);
inline constexpr std::chrono::seconds kConnectTimeout(5);
inline constexpr std::chrono::seconds kHeadTimeout(10);
inline constexpr uint32_t kMaxUdpSessions = 4096;

}  // namespace cuttle::defaults
