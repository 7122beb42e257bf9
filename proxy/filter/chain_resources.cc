// How a chain's filters share the worker's processor time, and account for their memory.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proxy/filter/chain.h"
#include "proxy/filter/chain_extras.h"
#include "proxy/io/usage.h"
#include "proxy/telemetry/overload.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::filter {

bool Chain::ShouldYield(const Stage& stage) {
  if (ending_) return false;
  if (step_) EndStep();
  if (focus_->IsTurnOf(stage) && !runtime_.scheduler().MayRun(tenant_)) {
    focus_->AwaitTurn(tenant_, /*heavy=*/worked_ >= cpu::Scheduler::kSlice);
    return true;
  }
  step_.emplace();
  return false;
}

io::Duration Chain::CpuBudget(io::Duration extra) {
  if (ending_) return {};
  if (!step_) step_.emplace();
  budgeted_ = true;
  budget_.Extend(extra);
  return std::max(budget_.left() - step_->Elapsed(), io::Duration::zero());
}

void Chain::EndStep() {
  const io::Duration used = std::exchange(step_, std::nullopt)->Elapsed();
  worked_ += used;
  runtime_.scheduler().Charge(tenant_, used);
  if (budgeted_) budget_.Spend(used);
}

// The filter may have left its work undone, so its verdict does not count. Otherwise a client could
// get past a script that continues on errors by using up the budget before it.
bool Chain::OverrunsBudget(const Stage& stage) {
  if (step_) EndStep();
  if (!std::exchange(budgeted_, false) || budget_.left() > io::Duration::zero()) return false;
  budget_.Refuse(http::Cause::kTooCostly, tenant_,
                 absl::StrCat("its budget ran out in ", stage.config().label()));
  replying_ = false;
  Blame(stage);
  owner_.Fail(http::Cause::kTooCostly);
  return true;
}

void Chain::HoldMemory(Stage& stage, size_t bytes) {
  if (bytes != stage.held) io::NoteHeld(static_cast<ptrdiff_t>(bytes - stage.held));
  stage.held = bytes;
}

bool Chain::MemoryIsShort(const Stage& stage) const {
  if (!io::MemoryIsShort()) return false;
  telemetry::NoteOverload(runtime_.upstream().stats(), telemetry::Resource::kMemory,
                          telemetry::OverloadAction::kSkipFilter,
                          [&] { return absl::StrCat("skipped ", stage.config().label()); });
  return true;
}

size_t Chain::held() const {
  size_t bytes = request_lane_.held() + response_lane_.held();
  for (const Stage* stage : stages_) bytes += stage->held;
  return extras_ ? bytes + extras_->callouts.held() : bytes;
}

}  // namespace cuttle::filter
