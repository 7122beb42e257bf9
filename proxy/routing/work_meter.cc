#include "proxy/routing/work_meter.h"

#include <algorithm>

#include "proxy/routing/route.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

// A regex cannot be interrupted. At worst, this many steps take about as long as a whole budget.
constexpr size_t kMaxRegexSteps = size_t{1} << 22;

}  // namespace

bool WorkMeter::Spend(const RE2& regex, std::string_view subject) {
  const size_t steps = regex.ProgramSize() * subject.size();
  if (steps > kMaxRegexSteps && current != nullptr && !current->deferred_) {
    current->budget_.Refuse(http::Cause::kTooCostly, current->rule_->route->tenant(),
                            "a value is too long for a regular expression of that size");
  }
  return Spend(steps);
}

bool WorkMeter::MayGoOn() {
  if (deferred_ || budget_.refusal()) return false;
  const std::string_view tenant = rule_->route->tenant();
  cpu::Scheduler* const scheduler = budget_.scheduler();
  const bool first = !stopwatch_;
  if (!first) Settle();

  if (budget_.left() < io::Duration::zero()) {
    budget_.Refuse(http::Cause::kTooCostly, tenant, "routing it takes more than its budget");
    return false;
  }
  if (scheduler != nullptr && first && can_wait_) {
    if (!scheduler->MayRun(tenant)) deferred_ = tenant;
  } else if (scheduler != nullptr && scheduler->RestOf(tenant) > 4 * budget_.limit()) {
    budget_.Refuse(http::Cause::kOverloaded, tenant, "the namespace is far over its share");
  }
  if (deferred_ || budget_.refusal()) return false;

  if (first) stopwatch_.emplace();
  payer_ = tenant;
  steps_ = 0;
  return true;
}

void WorkMeter::Settle() {
  const io::Duration used = std::max(stopwatch_->Elapsed() - settled_, io::Duration::zero());
  settled_ += used;
  budget_.Spend(used);
  if (budget_.scheduler() != nullptr) budget_.scheduler()->Charge(payer_, used);
}

}  // namespace cuttle::routing
