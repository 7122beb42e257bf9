#pragma once

#include <event2/event_struct.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "proxy/io/list.h"
#include "proxy/io/pipe.h"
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

// Calls a function for as long as a descriptor is readable, or writable, or has an error.
//
// Readiness is level-triggered, so a callback may leave input for the next pass and give others
// their turn.
class Watch {
 public:
  enum class For : uint8_t { kReading, kWriting };

  Watch() = default;
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { Stop(); }

  // Calls `(owner->*kMethod)()`. Does nothing if it is watching already.
  template <auto kMethod, typename Owner>
  void Start(EventLoop& loop, int fd, For what, Owner* owner) {
    if (active()) return;
    owner_ = owner;
    Add(loop, fd, what, [](int /*fd*/, short /*events*/, void* self) {
      // The method may stop or destroy the watch.
      EventLoop& running = *static_cast<Watch*>(self)->loop_;
      (static_cast<Owner*>(static_cast<Watch*>(self)->owner_)->*kMethod)();
      AfterCallback(running);
    });
  }

  // Call it before closing the descriptor.
  void Stop();

  [[nodiscard]] bool active() const { return loop_ != nullptr; }

 private:
  void Add(EventLoop& loop, int fd, For what, void (*callback)(int, short, void*));
  inline static void AfterCallback(EventLoop& loop);

  EventLoop* loop_ = nullptr;
  void* owner_ = nullptr;
  event event_;
};

// Calls a function at a deadline: never before it, and up to a tick of the kernel's clock after it.
//
// Postponing the deadline, which traffic does all the time, only stores it: the timer wakes early,
// finds that it is not due, and sleeps again. Timers that are due at about the same time share one
// libevent timer in the same way, so a request adds none and an idle connection has none to itself.
class Timer : public Linked<Timer> {
 public:
  Timer(EventLoop& loop, absl::AnyInvocable<void()> callback)
      : loop_(loop), callback_(std::move(callback)) {}

  void Set(Time deadline) {
    deadline_ = deadline;
    if (deadline < wakes_at_) Arm();
  }
  void SetIn(Duration delay);
  void Cancel() { deadline_ = kNever; }

  [[nodiscard]] bool pending() const { return deadline_ != kNever; }

 private:
  friend class EventLoop;

  void Arm();
  void Wake();

  EventLoop& loop_;
  absl::AnyInvocable<void()> callback_;
  Time deadline_ = kNever;
  // kNever while it is in no group.
  Time wakes_at_ = kNever;
};

// One thread's loop. libevent gives it readiness and timers. A pass handles every event and every
// timer that is due, then runs the deferred tasks, which is when sockets are written, then destroys
// what has been disposed of.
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

  // Runs the deferred tasks after the event in hand, and before the rest of the pass.
  void EndBatch() { events_since_deferred_ = kMaxBatch - 1; }

  // Takes `object`, and destroys it when no callback is on the stack.
  void Dispose(Disposable* object) { disposed_.emplace_back(object); }

  // The clock is read once a pass.
  Time now() {
    if (!now_) now_ = Clock::now();
    return *now_;
  }

  // Where every socket of this thread is read into. Its content lasts for one callback.
  std::span<char> scratch() { return scratch_; }
  Pipe& pipe() { return pipe_; }

 private:
  friend class Timer;
  friend class Watch;

  struct TimerGroup;

  // A pass that read all of a great many sockets would keep the first one's answer waiting.
  static constexpr int kMaxBatch = 256;

  EventLoop(event_base* base, Fd wakeup);

  // The timers that wake at exactly `time`.
  List<Timer>& TimersAt(Time time);
  void WakeTimers(Time time);
  void RunPosted();
  void RunDeferred();

  const std::unique_ptr<event_base, void (*)(event_base*)> base_;
  absl::flat_hash_map<Time::rep, std::unique_ptr<TimerGroup>> timer_groups_;
  std::vector<char> scratch_;
  Pipe pipe_;
  std::optional<Time> now_;
  bool stopping_ = false;
  List<Task> tasks_;
  std::vector<std::unique_ptr<Disposable>> disposed_;
  int events_since_deferred_ = 0;

  Fd wakeup_;
  Watch wakeup_watch_;
  std::mutex posted_mutex_;
  std::vector<absl::AnyInvocable<void()>> posted_;
};

inline void Watch::AfterCallback(EventLoop& loop) {
  if (++loop.events_since_deferred_ == EventLoop::kMaxBatch) loop.RunDeferred();
}

inline void Timer::SetIn(Duration delay) { Set(loop_.now() + delay); }

}  // namespace cuttle::io
