#include "proxy/telemetry/overload.h"

#include <atomic>
#include <chrono>

#include "absl/log/log.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::telemetry {

void NoteOverload(Stats& stats, Resource resource, OverloadAction action,
                  absl::FunctionRef<std::string()> describe) {
  using Clock = std::chrono::steady_clock;
  using Deadlines = std::array<std::atomic<Clock::time_point>, kOverloadActionNames.size()>;
  static std::array<Deadlines, kResourceNames.size()> quiet_until;

  const auto row = static_cast<size_t>(resource);
  const auto column = static_cast<size_t>(action);
  stats.overload_actions[row][column].Add();

  const Clock::time_point now = Clock::now();
  std::atomic<Clock::time_point>& deadline = quiet_until[row][column];
  Clock::time_point seen = deadline;
  if (now < seen || !deadline.compare_exchange_strong(seen, now + std::chrono::seconds(10))) return;
  LOG(WARNING) << "short of " << kResourceNames[row] << ": " << describe();
}

}  // namespace cuttle::telemetry
