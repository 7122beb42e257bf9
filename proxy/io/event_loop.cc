#include "proxy/io/event_loop.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>

#include "absl/log/check.h"
#include "proxy/io/memory.h"

namespace cuttle::io {

void Watch::Add(EventLoop& loop, int fd, For what, event_callback_fn callback, void* owner) {
  const auto events = static_cast<short>(static_cast<short>(what) | EV_PERSIST);
  event_assign(&event_, loop.base_.get(), fd, events, callback, owner);
  // This fails only when the kernel is out of memory. The owner's deadline then ends the wait.
  active_ = event_add(&event_, nullptr) == 0;
}

void Watch::Stop() {
  if (std::exchange(active_, false)) event_del(&event_);
}

void Timer::Arm() {
  if (wakes_at_ == kNever) {
    const auto wake = [](int, short, void* self) { static_cast<Timer*>(self)->Wake(); };
    event_assign(&event_, loop_.base_.get(), -1, 0, wake, this);
  }
  wakes_at_ = deadline_;
  const Duration delay = std::max(deadline_ - loop_.now(), Duration::zero());
  const int64_t micros = std::chrono::ceil<std::chrono::microseconds>(delay).count();
  const timeval timeout = {.tv_sec = micros / 1'000'000, .tv_usec = micros % 1'000'000};
  event_add(&event_, &timeout);
}

void Timer::Wake() {
  wakes_at_ = kNever;
  if (deadline_ == kNever) return;
  if (deadline_ > loop_.now()) return Arm();
  deadline_ = kNever;
  callback_();
}

absl::StatusOr<std::unique_ptr<EventLoop>> EventLoop::Create() {
  Fd wakeup(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  if (!wakeup.valid()) return absl::ErrnoToStatus(errno, "cannot create an event loop");
  event_config* const config = event_config_new();
  event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
  event_base* const base = event_base_new_with_config(config);
  event_config_free(config);
  if (base == nullptr) return absl::ErrnoToStatus(errno, "cannot create an event loop");
  return std::unique_ptr<EventLoop>(new EventLoop(base, std::move(wakeup)));
}

EventLoop::EventLoop(event_base* base, Fd wakeup)
    : base_(base, event_base_free), scratch_(size_t{64} << 10), wakeup_(std::move(wakeup)) {
  wakeup_watch_.Start<&EventLoop::RunPosted>(*this, wakeup_.get(), Watch::For::kReading, this);
}

EventLoop::~EventLoop() {
  Settle();
  posted_.clear();
  ReleaseBlocks();
}

void EventLoop::Run() {
  Settle();
  while (!stopping_) {
    now_.reset();
    CHECK_EQ(event_base_loop(base_.get(), EVLOOP_ONCE), 0);
    Settle();
  }
  stopping_ = false;
  ReleaseBlocks();
}

void EventLoop::Settle() {
  do {
    while (!tasks_.empty()) tasks_.PopFront().Run();
    // A destructor may dispose of more.
    while (!disposed_.empty()) {
      const std::unique_ptr<Disposable> last = std::move(disposed_.back());
      disposed_.pop_back();
    }
  } while (!tasks_.empty());
}

void EventLoop::Post(absl::AnyInvocable<void()> function) {
  const std::scoped_lock lock(posted_mutex_);
  if (posted_.empty()) eventfd_write(wakeup_.get(), 1);
  posted_.push_back(std::move(function));
}

void EventLoop::RunPosted() {
  std::vector<absl::AnyInvocable<void()>> posted;
  {
    const std::scoped_lock lock(posted_mutex_);
    eventfd_t count = 0;
    eventfd_read(wakeup_.get(), &count);
    posted.swap(posted_);
  }
  for (auto& function : posted) {
    std::exchange(function, nullptr)();
    // These can take long, as compiling a snapshot does.
    now_.reset();
  }
}

}  // namespace cuttle::io
