#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "filters/rate_limit/connection.h"
#include "filters/rate_limit/limit.h"
#include "filters/rate_limit/loop.h"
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

// The counts of one config, in Valkey or Redis. It keeps a connection open on the Loop's thread,
// and reports trouble to the config's status. Workers only call Take.
class Store final : Connection::Owner {
 public:
  // Shared, as the request may end before the store answers.
  struct Answer {
    // As for Buckets::Outcome. Negative while there is none, and for good if the store failed.
    std::atomic<Micros> wait = Micros(-1);
  };

  Store(std::shared_ptr<Loop> loop, sdk::Config config, StoreOptions options, const Limit& limit);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  // Waits until the Loop has let go of it.
  ~Store();

  // Counts a request, and resumes `ticket` when the answer is in or the store has failed. That may
  // be after the timeout, which is the caller's to keep. Null if the store is known to be down, or
  // too many are waiting.
  std::shared_ptr<const Answer> Take(std::string_view key, cuttle_ticket ticket);

 private:
  using Clock = std::chrono::steady_clock;

  struct Question {
    std::string key;
    Clock::time_point deadline;
    // Null for a probe.
    std::shared_ptr<Answer> answer = nullptr;
    cuttle_ticket ticket = 0;
  };

  enum class Phase : uint8_t { kDown, kResolving, kGreeting, kReady };

  void Tick();
  void Resolve();
  void OnResolved(absl::StatusOr<std::vector<Address>> addresses);
  void Connect(absl::Status last_error);
  void Greet();
  void Probe();
  void Ask(Question question);
  void Send(Question question);
  void Settle(const Question& question);
  void Abandon(std::deque<Question>& questions);
  void GoDown(const absl::Status& why);
  void Report(std::string_view trouble);

  absl::Status OnReply(const redisReply& reply) override;
  void OnBroken(const absl::Status& why) override;

  const std::shared_ptr<Loop> loop_;
  const sdk::Config config_;
  const StoreOptions options_;
  // The script's arguments.
  const std::vector<std::string> limit_;

  // From a failure to connect until the next success.
  std::atomic<bool> down_ = false;
  std::atomic<int> outstanding_ = 0;

  // The rest belongs to the Loop's thread.
  Phase phase_ = Phase::kDown;
  // Lookups cannot be cancelled, so they watch this.
  std::shared_ptr<Store*> alive_ = std::make_shared<Store*>(this);
  Event tick_;
  std::deque<Address> untried_;
  std::optional<Connection> connection_;
  int greetings_unanswered_ = 0;
  std::deque<Question> unsent_;
  std::deque<Question> sent_;
  Clock::time_point last_progress_;
  Clock::time_point last_resolve_;
  std::optional<Clock::time_point> last_late_;
  std::string reported_;
};

}  // namespace cuttle::filters::rate_limit
