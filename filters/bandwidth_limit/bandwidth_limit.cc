// Paces the body of each response. A piece is held until its last byte is due, and meanwhile the
// proxy's flow control holds the backend back. Pieces are not split, so Content-Length stays.

#include <algorithm>
#include <chrono>

#include "filters/common/config_reader.h"
#include "filters/common/entries.h"

namespace cuttle::filters::bandwidth_limit {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// What may be sent at once, at the start or after a silence.
constexpr Clock::duration kBurst = 1s;

class BandwidthLimit : public Configured<BandwidthLimit> {
 public:
  struct State {
    int64_t bytes = 0;
    // When all that has been counted would have left at the rate.
    Clock::time_point due;
  };

  BandwidthLimit(sdk::Config /*config*/, const ConfigReader& in)
      : bytes_per_second_(in.Int("bytesPerSecond", 1, 1, INT64_MAX)),
        after_bytes_(in.Int("afterBytes", 0, 0, INT64_MAX)),
        max_delay_(in.Duration("maxDelay", 5s, 1ms, 60s)) {
    in.Require("bytesPerSecond");
  }

  sdk::Verdict OnResponseBody(sdk::Exchange x, std::string_view data, bool /*end*/) const {
    auto& state = x.state<State>();
    state.bytes += std::ssize(data);
    const int64_t counted = std::min<int64_t>(state.bytes - after_bytes_, std::ssize(data));
    if (counted <= 0 || x.status() == 101) return sdk::kContinue;

    const Clock::time_point now = Clock::now();
    const Seconds takes(static_cast<double>(counted) / static_cast<double>(bytes_per_second_));
    state.due = std::min(std::max(state.due, now) + duration_cast<Clock::duration>(takes),
                         now + kBurst + max_delay_);
    const auto delay = std::chrono::floor<std::chrono::milliseconds>(state.due - kBurst - now);
    if (delay <= 0ms) return sdk::kContinue;
    x.SetTimer(delay);
    return sdk::kPause;
  }

  sdk::Verdict OnTimer(sdk::Exchange /*x*/, uint64_t /*tag*/) const { return sdk::kContinue; }

 private:
  int64_t bytes_per_second_;
  int64_t after_bytes_;
  std::chrono::milliseconds max_delay_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<BandwidthLimit>(host); }

}  // namespace cuttle::filters::bandwidth_limit
