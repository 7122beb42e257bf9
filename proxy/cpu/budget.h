#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>

#include "proxy/cpu/scheduler.h"
#include "proxy/http/cause.h"

namespace cuttle::cpu {

// The processor time that one request may use for work that has no bound of its own: its matching
// and rewriting, its scripts and its authorization rules, on every rule that it passes.
class Budget {
 public:
  // `scheduler` is null where no worker is shared, as in proxy/explain.
  explicit Budget(Scheduler* scheduler) : scheduler_(scheduler) {}

  [[nodiscard]] Scheduler* scheduler() const { return scheduler_; }
  [[nodiscard]] io::Duration limit() const { return limit_; }
  // Negative once it has been overrun.
  [[nodiscard]] io::Duration left() const { return limit_ - used_; }

  void Spend(io::Duration time) { used_ += time; }
  // Extensions do not add up: the longest counts.
  void Extend(io::Duration extra) { limit_ = std::max(limit_, kUsual + extra); }

  // Work has been left undone, so the request must not go on. `why` is for the log.
  void Refuse(http::Cause cause, std::string_view tenant, std::string_view why) {
    if (refusal_) return;
    refusal_ = cause;
    if (scheduler_ != nullptr) scheduler_->NoteRefusal(tenant, why);
  }
  [[nodiscard]] std::optional<http::Cause> refusal() const { return refusal_; }

 private:
  // filters/rhai/src/config.rs names it in a message.
  static constexpr io::Duration kUsual = std::chrono::milliseconds(20);

  Scheduler* const scheduler_;
  io::Duration limit_ = kUsual;
  io::Duration used_ = {};
  std::optional<http::Cause> refusal_;
};

}  // namespace cuttle::cpu
