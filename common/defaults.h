// Made from agent/policy/schema by deploy/manifests/generate.

#pragma once

#include <chrono>

// What the proxy takes for a setting that the snapshot leaves out.
namespace cuttle::defaults {

inline constexpr std::chrono::milliseconds kPauseTimeout(10000);
inline constexpr std::chrono::milliseconds kIdleTimeout(300000);
inline constexpr std::chrono::milliseconds kRetryBackoff(25);
inline constexpr auto kProbePath = "/";
inline constexpr std::chrono::milliseconds kProbeInterval(5000);
inline constexpr std::chrono::milliseconds kProbeTimeout(2000);
inline constexpr auto kHealthyThreshold = 2;
inline constexpr auto kUnhealthyThreshold = 3;
inline constexpr auto kEjectionFailures = 5;
inline constexpr std::chrono::milliseconds kEjectionDuration(10000);
inline constexpr auto kBreakerMinRequests = 10;
inline constexpr std::chrono::milliseconds kBreakerOpenDuration(30000);
inline constexpr std::chrono::milliseconds kConnectTimeout(5000);
inline constexpr std::chrono::milliseconds kHeadTimeout(10000);
inline constexpr auto kMaxUdpSessions = 4096;

}  // namespace cuttle::defaults
