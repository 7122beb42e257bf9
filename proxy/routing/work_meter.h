#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "proxy/cpu/budget.h"
#include "proxy/cpu/stopwatch.h"

namespace re2 {
class RE2;
}

namespace cuttle::routing {

struct Rule;

// While it exists, it charges the matching and rewriting that its thread does to one request.
//
// Work is announced before it is done, in steps: about one for each byte and each instruction of a
// regex. That is the worst case, and mostly far too high. So steps only decide when to look at the
// clock, and it is the processor time that is charged. A usual request never gets that far.
//
// Once it has said no, nothing more is evaluated and EVERY RESULT IS VOID: a condition that was
// skipped looks like one that did not fit. The owner must then refuse the request with the budget's
// refusal, or if `deferred`, wait for that tenant's turn and start again.
class WorkMeter {
 public:
  // `rule` pays until another is named. A request that cannot wait is refused instead, and only if
  // its tenant is far over its share.
  WorkMeter(cpu::Budget& budget, const Rule* rule, bool can_wait)
      : budget_(budget), rule_(rule), can_wait_(can_wait), outer_(std::exchange(current, this)) {}
  WorkMeter(const WorkMeter&) = delete;
  WorkMeter& operator=(const WorkMeter&) = delete;
  ~WorkMeter() {
    current = outer_;
    if (stopwatch_) Settle();
  }

  // These say whether the work may be done. With no meter, it always may.
  [[nodiscard]] static bool Spend(const Rule* rule, size_t steps) {
    if (current != nullptr) current->rule_ = rule;
    return Spend(steps);
  }
  [[nodiscard]] static bool Spend(size_t steps) {
    if (current == nullptr) return true;
    current->steps_ += steps;
    return current->steps_ < kBatch || current->MayGoOn();
  }
  [[nodiscard]] static bool Spend(const re2::RE2& regex, std::string_view subject);

  // The tenant whose turn the request must wait for.
  [[nodiscard]] std::optional<std::string_view> deferred() const { return deferred_; }

 private:
  // At worst about 0.1 ms.
  static constexpr size_t kBatch = 16'384;

  bool MayGoOn();
  void Settle();

  static inline constinit thread_local WorkMeter* current = nullptr;

  cpu::Budget& budget_;
  const Rule* rule_;
  const bool can_wait_;
  WorkMeter* const outer_;
  size_t steps_ = 0;
  std::optional<std::string_view> deferred_;
  std::optional<cpu::Stopwatch> stopwatch_;
  // Who pays for the work in hand, and how much of the stopwatch's time has been paid for.
  std::string_view payer_;
  io::Duration settled_ = {};
};

}  // namespace cuttle::routing
