#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "filters/rate_limit/limit.h"
#include "filters/rate_limit/resp.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::rate_limit {

struct StoreOptions {
  // As the config has it, and in parts.
  std::string address;
  std::string host;
  uint16_t port = 0;
  std::string key_prefix;
  std::string username;
  std::optional<std::string> password;
  int64_t database = 0;
  std::chrono::milliseconds timeout = {};
};

// The counts of one config, in Valkey or Redis. It keeps one pipelined connection open on the
// host's loop, and reports trouble to the config's status. Any worker may call Take. The rest runs
// in the config's [io] hooks.
class Store {
 public:
  // Shared, as the request may end before the store answers.
  struct Answer {
    // As for Buckets::Outcome. Negative while there is none, and for good if the store failed.
    std::atomic<Micros> wait = Micros(-1);
  };

  Store(sdk::Config config, StoreOptions options, const Limit& limit);

  // Counts a request, and resumes `ticket` when the answer is in or the store has failed. That may
  // be after the timeout, which is the caller's to keep. Null if the store is known to be down, or
  // too many are waiting.
  std::shared_ptr<const Answer> Take(std::string_view key, cuttle_ticket ticket);

  // Connects, or checks the connection, and sets the timer for the next call.
  void Tick();
  void OnWake();
  void OnResolved(const sdk::ResolveResult& result);
  void OnData(std::string_view data);
  void OnBroken(const absl::Status& why);

 private:
  using Clock = std::chrono::steady_clock;

  struct Command {
    std::string key;
    Clock::time_point deadline;
    // Null for a probe.
    std::shared_ptr<Answer> answer = nullptr;
    cuttle_ticket ticket = 0;
  };

  enum class Phase : uint8_t { kDown, kResolving, kHandshaking, kReady };

  void Resolve();
  void Connect(const absl::Status& last_error);
  void Handshake();
  void Probe();
  void Submit(Command command);
  void Send(Command command);
  void Complete(const Command& command);
  void Abandon(std::deque<Command>& commands);
  void GoDown(const absl::Status& why);
  void Report(std::string_view trouble);
  absl::Status OnReply(const redisReply& reply);

  const sdk::Config config_;
  const StoreOptions options_;
  // The script's arguments.
  const std::vector<std::string> limit_;

  // From a failure to connect until the next success.
  std::atomic<bool> down_ = false;
  std::atomic<int> outstanding_ = 0;
  std::mutex incoming_mutex_;
  std::vector<Command> incoming_;

  // The rest belongs to the [io] hooks.
  Phase phase_ = Phase::kDown;
  std::deque<std::string> untried_ips_;
  ReplyReader reader_;
  int handshake_replies_due_ = 0;
  std::deque<Command> unsent_;
  std::deque<Command> sent_;
  Clock::time_point last_progress_;
  Clock::time_point last_resolve_;
  std::optional<Clock::time_point> last_late_;
  std::string reported_;
};

}  // namespace cuttle::filters::rate_limit
