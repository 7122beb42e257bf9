#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "proxy/io/list.h"
#include "proxy/io/socket.h"

namespace cuttle::io {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

inline constexpr Time kNever = Time::max();

class EventLoop;

// Work that waits until this pass of the loop has handled all its events, and then runs once
// however often it was deferred.
class Task : public Linked<Task> {
 public:
  virtual void Run() = 0;

 protected:
  ~Task() = default;
};

// An object that may decide to end from inside one of its own callbacks. See EventLoop::Dispose.
class Disposable {
 public:
  virtual ~Disposable() = default;
};

// Calls a function for as long as a descriptor is readable, or writable.
//
// Readiness is level-triggered. libevent does not tell an error from data, so with edges a reset
// that came together with the last bytes would take one more read on every request to be seen.
class Watch {
 public:
  enum class For : short { kReading = EV_READ, kWriting = EV_WRITE };

  Watch() = default;
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { Stop(); }

  // Calls `(owner->*kMethod)()`. Does nothing if it is watching already.
  template <auto kMethod, typename Owner>
  void Start(EventLoop& loop, int fd, For what, Owner* owner) {
    if (active_) return;
    const auto call = [](int, short, void* self) { (static_cast<Owner*>(self)->*kMethod)(); };
    Add(loop, fd, what, call, owner);
  }

  // Call it before closing the descriptor.
  void Stop();

  [[nodiscard]] bool active() const { return active_; }

 private:
  void Add(EventLoop& loop, int fd, For what, event_callback_fn callback, void* owner);

  event event_;
  bool active_ = false;
};

// Calls a function at a deadline. Putting the deadline off, which is what traffic does all the
// time, only stores it: the timer fires early, finds that it is not due, and sleeps again.
class Timer {
 public:
  Timer(EventLoop& loop, absl::AnyInvocable<void()> callback)
      : loop_(loop), callback_(std::move(callback)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() {
    if (wakes_at_ != kNever) event_del(&event_);
  }

  void Set(Time deadline) {
    deadline_ = deadline;
    if (deadline < wakes_at_) Arm();
  }
  void SetIn(Duration delay);
  void Cancel() { deadline_ = kNever; }

  [[nodiscard]] bool pending() const { return deadline_ != kNever; }

 private:
  void Arm();
  void Wake();

  EventLoop& loop_;
  absl::AnyInvocable<void()> callback_;
  Time deadline_ = kNever;
  Time wakes_at_ = kNever;
  event event_;
};

// One thread's loop. libevent gives it readiness and timers. A pass handles every event, then runs
// the deferred tasks, which is when sockets are written, then destroys what has been disposed of.
//
// Only Post may be called from another thread.
class EventLoop {
 public:
  static absl::StatusOr<std::unique_ptr<EventLoop>> Create();
  ~EventLoop();

  // Returns after Stop.
  void Run();
  void Stop() { stopping_ = true; }

  // Runs `function` on the loop's thread. Functions run in the order in which they were posted.
  void Post(absl::AnyInvocable<void()> function);

  void Defer(Task& task) {
    if (!task.linked()) tasks_.PushBack(task);
  }

  // Takes `object`, and destroys it when no callback is on the stack.
  void Dispose(Disposable* object) { disposed_.emplace_back(object); }

  // The clock is read once a pass.
  Time now() {
    if (!now_) now_ = Clock::now();
    return *now_;
  }

  // Where every socket of this thread is read into. Its content lasts for one callback.
  std::span<char> scratch() { return scratch_; }

 private:
  friend class Timer;
  friend class Watch;

  EventLoop(event_base* base, Fd wakeup);

  void RunPosted();
  void Settle();

  std::unique_ptr<event_base, decltype(&event_base_free)> base_;
  std::vector<char> scratch_;
  std::optional<Time> now_;
  bool stopping_ = false;
  List<Task> tasks_;
  std::vector<std::unique_ptr<Disposable>> disposed_;

  Fd wakeup_;
  Watch wakeup_watch_;
  std::mutex posted_mutex_;
  std::vector<absl::AnyInvocable<void()>> posted_;
};

inline void Timer::SetIn(Duration delay) { Set(loop_.now() + delay); }

}  // namespace cuttle::io
