#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "proxy/io/heap.h"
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

// Calls a function for as long as a descriptor is readable, or writable, or has an error. A
// descriptor may have one watch of each kind.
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
    Add(loop, fd, what, [](void* self) { (static_cast<Owner*>(self)->*kMethod)(); }, owner);
  }

  // Call it before closing the descriptor.
  void Stop();

  [[nodiscard]] bool active() const { return loop_ != nullptr; }

 private:
  void Add(EventLoop& loop, int fd, For what, void (*callback)(void*), void* owner);

  EventLoop* loop_ = nullptr;
  int fd_ = -1;
  For what_ = For::kReading;
};

// Calls a function at a deadline. Putting the deadline off, which is what traffic does all the
// time, only stores it: the timer fires early, finds that it is not due, and sleeps again.
class Timer {
 public:
  Timer(EventLoop& loop, absl::AnyInvocable<void()> callback)
      : loop_(loop), callback_(std::move(callback)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  void Set(Time deadline) {
    deadline_ = deadline;
    if (deadline < wakes_at_) Arm();
  }
  void SetIn(Duration delay);
  void Cancel() { deadline_ = kNever; }

  [[nodiscard]] bool pending() const { return deadline_ != kNever; }

 private:
  friend class EventLoop;
  friend class Heap<Timer>;

  void Arm();
  void Wake();

  EventLoop& loop_;
  absl::AnyInvocable<void()> callback_;
  Time deadline_ = kNever;
  // kNever while it is not in the loop's heap.
  Time wakes_at_ = kNever;
  size_t place_ = 0;
};

// One thread's loop, on epoll. A pass handles every event and every timer that is due, then runs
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
  Pipe& pipe() { return pipe_; }

 private:
  friend class Timer;
  friend class Watch;

  // What watches one descriptor.
  struct Watches {
    struct Callback {
      void (*function)(void*) = nullptr;
      void* owner = nullptr;
    };

    Callback& operator[](Watch::For what) { return callbacks[static_cast<size_t>(what)]; }

    std::array<Callback, 2> callbacks;
    // Counts registrations, so that an event of a closed socket misses the next one of its number.
    uint32_t generation = 0;
  };

  EventLoop(Fd poller, Fd wakeup);

  bool SetWatch(int fd, Watch::For what, Watches::Callback callback);
  void Poll();
  void WakeTimers();
  void RunPosted();
  void Settle();

  Fd poller_;
  // By descriptor.
  std::vector<Watches> watches_;
  Heap<Timer> timers_;
  std::vector<char> scratch_;
  Pipe pipe_;
  std::optional<Time> now_;
  bool stopping_ = false;
  List<Task> tasks_;
  std::vector<std::unique_ptr<Disposable>> disposed_;

  Fd wakeup_;
  Watch wakeup_watch_;
  std::mutex posted_mutex_;
  std::vector<absl::AnyInvocable<void()>> posted_;
};

inline Timer::~Timer() {
  if (wakes_at_ != kNever) loop_.timers_.Erase(*this);
}

inline void Timer::SetIn(Duration delay) { Set(loop_.now() + delay); }

}  // namespace cuttle::io
