#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/json.h"
#include "filters/common/config_reader.h"
#include "filters/sdk/cuttle_sdk.h"

// For filters that ask a service.
namespace cuttle::filters::auth {

// The key "timeout".
std::chrono::milliseconds ReadTimeout(const ConfigReader& in,
                                      std::chrono::milliseconds fallback = std::chrono::seconds(5));

// Why a call's result is of no use: its error, or else its status.
absl::Status CallFault(const sdk::CallResult& result);

// The object that a 2xx answer holds.
absl::StatusOr<json::Node> JsonAnswer(const sdk::CallResult& result);

// Keeps the status up to date with whether a service works. Only a change is logged and reported,
// and a failure at most every 10 s: a client that can make calls fail could otherwise have the log
// and the status written with each request. Any thread may use it.
class ServiceHealth {
 public:
  ServiceHealth(sdk::Config config, std::string name);

  void Failed(std::string_view cause) const;
  void Worked() const;

 private:
  sdk::Config config_;
  std::string name_;
  sdk::Metric errors_;
  mutable std::mutex mutex_;  // Keeps reports in the order of the changes.
  mutable std::atomic<bool> failing_ = false;
  mutable std::chrono::steady_clock::time_point quiet_until_;
};

// The counter that ServiceHealth adds to.
sdk::Metric ErrorCounter(sdk::Config config);

}  // namespace cuttle::filters::auth
