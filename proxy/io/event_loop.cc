#include "proxy/io/event_loop.h"

#include <event2/event.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/time/time.h"
#include "proxy/io/memory.h"

namespace cuttle::io {

void Watch::Add(EventLoop& loop, int fd, For what, event_callback_fn callback) {
  const short events = what == For::kReading ? EV_READ | EV_PERSIST : EV_WRITE | EV_PERSIST;
  event_assign(&event_, loop.base_.get(), fd, events, callback, this);
  // This fails only when memory has run out. The owner's deadline then ends the wait.
  if (event_add(&event_, nullptr) == 0) loop_ = &loop;
}

void Watch::Stop() {
  if (std::exchange(loop_, nullptr) != nullptr) event_del(&event_);
}

// Rounds the deadline down by up to a sixteenth of the wait, so that similar deadlines meet in one
// group. A timer of a minute that is left to expire wakes about four times.
void Timer::Arm() {
  const uint64_t wait = std::max(deadline_ - loop_.now(), Duration::zero()).count();
  const Duration step(std::bit_floor((wait / 16) | 1));
  wakes_at_ = deadline_ - (deadline_.time_since_epoch() % step);
  loop_.TimersAt(wakes_at_).PushBack(*this);
}

void Timer::Wake() {
  wakes_at_ = kNever;
  if (deadline_ == kNever) return;
  if (deadline_ > loop_.now()) return Arm();
  deadline_ = kNever;
  callback_();
}

// One libevent timer. It runs out even if its list has become empty, for the next request's sake.
struct EventLoop::TimerGroup : Pooled {
  TimerGroup(EventLoop& loop, Time time) : loop(loop), time(time) {
    const auto expired = [](int /*fd*/, short /*events*/, void* self) {
      const auto& group = *static_cast<TimerGroup*>(self);
      group.loop.WakeTimers(group.time);
    };
    evtimer_assign(&timeout, loop.base_.get(), expired, this);
    const Duration wait = std::max(time - loop.now(), Duration::zero());
    const timeval delay =
        absl::ToTimeval(absl::FromChrono(std::chrono::ceil<std::chrono::microseconds>(wait)));
    CHECK_EQ(evtimer_add(&timeout, &delay), 0);
  }
  ~TimerGroup() { evtimer_del(&timeout); }

  EventLoop& loop;
  const Time time;
  List<Timer> timers;
  event timeout;
};

absl::StatusOr<std::unique_ptr<EventLoop>> EventLoop::Create() {
  // By default libevent writes to stderr itself, which may block.
  static std::once_flag once;
  std::call_once(once, event_set_log_callback, [](int /*severity*/, const char* message) {
    LOG_EVERY_N_SEC(WARNING, 30) << "libevent: " << message;
  });

  Fd wakeup(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  const std::unique_ptr<event_config, void (*)(event_config*)> config(event_config_new(),
                                                                      event_config_free);
  // No fallback to poll or select.
  event_config_require_features(config.get(), EV_FEATURE_O1);
  // EVENT_BASE_FLAG_PRECISE_TIMER would cost a system call in every pass.
  event_config_set_flag(config.get(), EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
  event_base* const base = wakeup.valid() ? event_base_new_with_config(config.get()) : nullptr;
  if (base == nullptr) return absl::ErrnoToStatus(errno, "cannot create an event loop");
  return std::unique_ptr<EventLoop>(new EventLoop(base, std::move(wakeup)));
}

EventLoop::EventLoop(event_base* base, Fd wakeup)
    : base_(base, event_base_free), scratch_(size_t{64} << 10), wakeup_(std::move(wakeup)) {
  wakeup_watch_.Start<&EventLoop::RunPosted>(*this, wakeup_.get(), Watch::For::kReading, this);
}

EventLoop::~EventLoop() {
  RunDeferred();
  posted_.clear();
  timer_groups_.clear();
  ReleaseBlocks();
}

void EventLoop::Run() {
  RunDeferred();
  while (!stopping_) {
    now_.reset();
    PCHECK(event_base_loop(base_.get(), EVLOOP_ONCE) == 0);
    RunDeferred();
  }
  stopping_ = false;
  ReleaseBlocks();
}

List<Timer>& EventLoop::TimersAt(Time time) {
  std::unique_ptr<TimerGroup>& group = timer_groups_[time.time_since_epoch().count()];
  if (group == nullptr) group = std::make_unique<TimerGroup>(*this, time);
  return group->timers;
}

void EventLoop::WakeTimers(Time time) {
  // The group leaves first, so a timer that sets itself for now waits for the next pass.
  const auto group = std::move(timer_groups_.extract(time.time_since_epoch().count()).mapped());
  while (!group->timers.empty()) group->timers.PopFront().Wake();
}

void EventLoop::RunDeferred() {
  events_since_deferred_ = 0;
  do {
    while (!tasks_.empty()) tasks_.PopFront().Run();
    // A destructor may dispose of more.
    while (!disposed_.empty()) {
      const std::unique_ptr<Disposable> last = std::move(disposed_.back());
      disposed_.pop_back();
    }
  } while (!tasks_.empty());
}

// No system call is made under the lock. A thread is often preempted at the end of one, and a
// worker would then stand still with all its requests until that thread ran again.
void EventLoop::Post(absl::AnyInvocable<void()> function) {
  std::unique_lock lock(posted_mutex_);
  const bool first = posted_.empty();
  posted_.push_back(std::move(function));
  lock.unlock();
  if (first) eventfd_write(wakeup_.get(), 1);
}

void EventLoop::RunPosted() {
  std::vector<absl::AnyInvocable<void()>> posted;
  eventfd_t count = 0;
  eventfd_read(wakeup_.get(), &count);
  {
    const std::scoped_lock lock(posted_mutex_);
    posted.swap(posted_);
  }
  for (auto& function : posted) {
    std::exchange(function, nullptr)();
    // These can take long, as compiling a snapshot does.
    now_.reset();
  }
}

}  // namespace cuttle::io
