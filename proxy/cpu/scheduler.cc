#include "proxy/cpu/scheduler.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "proxy/telemetry/overload.h"

namespace cuttle::cpu {
namespace {

// Whoever keeps a pass busy beyond this has to rest.
constexpr io::Duration kLongPass = 5 * Scheduler::kSlice;

}  // namespace

Scheduler::Waiter& Scheduler::Share::PopWaiter() {
  const bool take_heavy = light.empty() || (heavy_is_next && !heavy.empty());
  heavy_is_next = !take_heavy;
  return (take_heavy ? heavy : light).PopFront();
}

Scheduler::Share& Scheduler::ShareOf(std::string_view tenant) {
  const auto found = std::ranges::find(shares_, tenant, &Share::tenant);
  if (found != shares_.end()) return *found;
  shares_.remove_if([this](const Share& share) {
    return !share.waiting() && share.rests_until <= loop_.now() && &share != serving_;
  });
  return shares_.emplace_back(tenant);
}

io::Duration& Scheduler::UsedInThisPass() {
  if (std::exchange(pass_, loop_.now()) != loop_.now()) used_ = {};
  return used_;
}

bool Scheduler::MayRun(const Share& share) {
  if (UsedInThisPass() >= kSlice || share.rests_until > loop_.now()) return false;
  return &share == serving_ ? share.credit > io::Duration::zero() : !share.waiting();
}

void Scheduler::Charge(std::string_view tenant, io::Duration used) {
  Share& share = ShareOf(tenant);
  if (&share == serving_) share.credit -= used;
  UsedInThisPass() += used;
  // The loop's time is from before the step, so this covers both the step and the rest.
  if (used_ > kLongPass) share.rests_until = std::max(share.rests_until, loop_.now()) + 2 * used;
}

void Scheduler::Wait(std::string_view tenant, Waiter& waiter, bool heavy) {
  Share& share = ShareOf(tenant);
  (heavy ? share.heavy : share.light).PushBack(waiter);
  timer_.Set(loop_.now());
}

io::Duration Scheduler::RestOf(std::string_view tenant) {
  return ShareOf(tenant).rests_until - loop_.now();
}

void Scheduler::ServeNextQueue() {
  const io::Time now = loop_.now();
  const auto next = std::ranges::find_if(
      shares_, [now](const Share& share) { return share.waiting() && share.rests_until <= now; });
  if (next != shares_.end()) {
    shares_.splice(shares_.end(), shares_, next);
    // The queues have a slice of their own, or new requests could starve them.
    UsedInThisPass() = {};
    next->credit = std::min(next->credit + kSlice, kSlice);
    serving_ = &*next;
    while (next->waiting() && MayRun(*next)) next->PopWaiter().OnTurn();
    serving_ = nullptr;
  }
  io::Time wake = io::kNever;
  for (const Share& share : shares_) {
    if (share.waiting()) wake = std::min(wake, std::max(share.rests_until, now));
  }
  timer_.Set(wake);
}

void Scheduler::NoteRefusal(std::string_view tenant, std::string_view why) {
  telemetry::NoteOverload(
      stats_, telemetry::Resource::kCpu, telemetry::OverloadAction::kRefuse,
      [&] { return absl::StrCat("refused a request to the namespace '", tenant, "': ", why); });
}

}  // namespace cuttle::cpu
