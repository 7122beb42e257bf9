#include "proxy/io/event_loop.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::io {
namespace {

using std::chrono::microseconds;
using std::chrono_literals::operator""ms;

TEST(Timer, ThoseThatAreLeftFireOnceAndNeverEarlyHoweverTheyWereMoved) {
  const std::unique_ptr<EventLoop> loop = *EventLoop::Create();
  std::mt19937 random(1);
  std::vector<std::unique_ptr<Timer>> timers;
  std::vector<Time> deadlines(500, kNever);
  const auto all_fired = [&] { return std::ranges::min(deadlines) == kNever; };
  int fired = 0;
  timers.reserve(deadlines.size());
  for (Time& deadline : deadlines) {
    timers.push_back(std::make_unique<Timer>(*loop, [&] {
      EXPECT_GE(Clock::now(), std::exchange(deadline, kNever));
      ++fired;
      if (all_fired()) loop->Stop();
    }));
  }
  for (int step = 0; step < 1500; ++step) {
    const size_t i = random() % timers.size();
    if (timers[i] == nullptr) continue;
    if (step % 7 == 0) {
      timers[i].reset();
      deadlines[i] = kNever;
    } else {
      // From 10 ms ago to 190 ms ahead.
      timers[i]->Set(deadlines[i] = loop->now() + microseconds(random() % 200'000) - 10ms);
    }
  }
  const int left = std::ranges::count_if(deadlines, [](Time time) { return time != kNever; });
  ASSERT_GT(left, 100);
  loop->Run();
  EXPECT_EQ(fired, left);
}

TEST(Timer, OneThatKeepsSettingItselfForNowLetsOtherWorkRun) {
  const std::unique_ptr<EventLoop> loop = *EventLoop::Create();
  int fired = 0;
  Timer timer(*loop, [&] {
    if (++fired == 1) loop->Post([&] { loop->Stop(); });
    if (fired < 1000) timer.SetIn({});
  });
  timer.SetIn({});
  loop->Run();
  EXPECT_LE(fired, 2);
}

TEST(Timer, ADeadlineThatWasPutOffIsKeptAndACancelledOneIsNot) {
  const std::unique_ptr<EventLoop> loop = *EventLoop::Create();
  const Time later = loop->now() + std::chrono::milliseconds(5);
  Timer cancelled(*loop, [] { ADD_FAILURE(); });
  Timer put_off(*loop, [&] { loop->Stop(); });
  cancelled.SetIn({});
  cancelled.Cancel();
  put_off.SetIn({});
  put_off.Set(later);
  loop->Run();
  EXPECT_GE(Clock::now(), later);
}

struct Watched {
  void Open(EventLoop& loop, int count) {
    watch.Stop();
    fd = Fd();
    fd = Fd(eventfd(count, 0));
    watch.Start<&Watched::OnReadable>(loop, fd.get(), Watch::For::kReading, this);
  }
  void OnReadable() { readable(); }

  absl::AnyInvocable<void()> readable;
  Fd fd;
  Watch watch;
};

// Two are ready in one pass, and the first closes the second and opens another of its number.
TEST(Watch, AnEventOfAClosedDescriptorMissesItsSuccessor) {
  const std::unique_ptr<EventLoop> loop = *EventLoop::Create();
  Watched first;
  Watched second;
  first.Open(*loop, 1);
  second.Open(*loop, 1);
  const int number = second.fd.get();
  first.readable = [&] {
    second.Open(*loop, 0);
    loop->Stop();
  };
  second.readable = [] { ADD_FAILURE(); };
  loop->Run();
  EXPECT_EQ(second.fd.get(), number);
}

TEST(EventLoop, DeferredWorkWaitsForABoundedNumberOfEvents) {
  struct Flush final : Task {
    void Run() override { longest_wait = std::max(longest_wait, std::exchange(waiting, 0)); }

    int waiting = 0;
    int longest_wait = 0;
  };
  const std::unique_ptr<EventLoop> loop = *EventLoop::Create();
  Flush flush;
  // They stay readable, and libevent takes twice as many in each pass until it has all.
  int events = 0;
  std::vector<Watched> sockets(600);
  for (Watched& socket : sockets) {
    socket.Open(*loop, 1);
    socket.readable = [&] {
      ++flush.waiting;
      loop->Defer(flush);
      if (++events == 3000) loop->Stop();
    };
  }
  loop->Run();
  EXPECT_EQ(flush.longest_wait, 256);
}

}  // namespace
}  // namespace cuttle::io
