#include "proxy/io/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/log/check.h"
#include "proxy/io/memory.h"

namespace cuttle::io {

void Watch::Add(EventLoop& loop, int fd, For what, void (*callback)(void*), void* owner) {
  // This fails only when the kernel is out of memory. The owner's deadline then ends the wait.
  if (!loop.SetWatch(fd, what, {callback, owner})) return;
  loop_ = &loop;
  fd_ = fd;
  what_ = what;
}

void Watch::Stop() {
  if (active()) std::exchange(loop_, nullptr)->SetWatch(fd_, what_, {});
}

void Timer::Arm() {
  std::exchange(wakes_at_, deadline_) == kNever ? loop_.timers_.Push(*this)
                                                : loop_.timers_.Update(*this);
}

void Timer::Wake() {
  if (deadline_ != kNever && deadline_ > loop_.now()) return Arm();
  loop_.timers_.Erase(*this);
  wakes_at_ = kNever;
  if (std::exchange(deadline_, kNever) != kNever) callback_();
}

absl::StatusOr<std::unique_ptr<EventLoop>> EventLoop::Create() {
  Fd poller(epoll_create1(EPOLL_CLOEXEC));
  Fd wakeup(poller.valid() ? eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC) : -1);
  if (!wakeup.valid()) return absl::ErrnoToStatus(errno, "cannot create an event loop");
  return std::unique_ptr<EventLoop>(new EventLoop(std::move(poller), std::move(wakeup)));
}

EventLoop::EventLoop(Fd poller, Fd wakeup)
    : poller_(std::move(poller)), scratch_(size_t{64} << 10), wakeup_(std::move(wakeup)) {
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
    Poll();
    WakeTimers();
    Settle();
  }
  stopping_ = false;
  ReleaseBlocks();
}

bool EventLoop::SetWatch(int fd, Watch::For what, Watches::Callback callback) {
  if (std::cmp_greater_equal(fd, watches_.size())) watches_.resize(fd + 1);
  Watches& watches = watches_[fd];
  const auto wanted = [&watches] {
    return (watches[Watch::For::kReading].function != nullptr ? EPOLLIN : 0U) |
           (watches[Watch::For::kWriting].function != nullptr ? EPOLLOUT : 0U);
  };
  const bool added = wanted() == 0;
  watches[what] = callback;
  if (added) ++watches.generation;
  epoll_event event = {.events = wanted(),
                       .data = {.u64 = (uint64_t{watches.generation} << 32) | fd}};
  const int change = event.events == 0 ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
  if (epoll_ctl(poller_.get(), added ? EPOLL_CTL_ADD : change, fd, &event) == 0) return true;
  watches[what] = {};
  return false;
}

void EventLoop::Poll() {
  // A pass that read all of a great many sockets would keep the first one's answer waiting.
  constexpr size_t kMaxEvents = 256;
  using Milliseconds = std::chrono::milliseconds;

  int64_t timeout = -1;
  if (!timers_.empty()) {
    now_.reset();
    const Duration wait = std::max(timers_.top().wakes_at_, now()) - now();
    timeout = std::min<int64_t>(std::chrono::ceil<Milliseconds>(wait).count(), INT32_MAX);
  }
  std::array<epoll_event, kMaxEvents> events;
  const int count = epoll_wait(poller_.get(), events.data(), kMaxEvents, static_cast<int>(timeout));
  PCHECK(count >= 0 || errno == EINTR);
  now_.reset();

  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    const auto call = [&](Watch::For what, uint32_t flags) {
      if ((event.events & (flags | EPOLLERR | EPOLLHUP)) == 0) return;
      // Looked up anew each time, since any callback may start or stop any watch.
      Watches& watches = watches_[static_cast<uint32_t>(event.data.u64)];
      const Watches::Callback callback = watches[what];
      if (watches.generation == event.data.u64 >> 32 && callback.function != nullptr) {
        callback.function(callback.owner);
      }
    };
    call(Watch::For::kWriting, EPOLLOUT);
    call(Watch::For::kReading, EPOLLIN);
  }
}

void EventLoop::WakeTimers() {
  // Strictly before, so that a timer which sets itself for now waits for the next pass.
  while (!timers_.empty() && timers_.top().wakes_at_ < now()) timers_.top().Wake();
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
