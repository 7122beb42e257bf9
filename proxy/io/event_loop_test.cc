#include "proxy/io/event_loop.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <memory>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::io {
namespace {

using std::chrono::microseconds;

TEST(Timer, ThoseThatAreLeftFireOnceAndInOrderHoweverTheyWereMoved) {
  const std::unique_ptr<EventLoop> loop = *EventLoop::Create();
  std::mt19937 random(1);
  const Time past = loop->now() - std::chrono::seconds(1);
  std::vector<std::unique_ptr<Timer>> timers;
  std::vector<Time> deadlines(500, kNever);
  std::vector<Time> fired;
  timers.reserve(deadlines.size());
  for (const Time& deadline : deadlines) {
    timers.push_back(std::make_unique<Timer>(*loop, [&] { fired.push_back(deadline); }));
  }
  for (int step = 0; step < 1500; ++step) {
    const size_t i = random() % timers.size();
    if (timers[i] == nullptr) continue;
    if (step % 7 == 0) {
      timers[i].reset();
      deadlines[i] = kNever;
    } else {
      timers[i]->Set(deadlines[i] = std::min(deadlines[i], past - microseconds(random() % 9999)));
    }
  }
  Timer last(*loop, [&] { loop->Stop(); });
  last.Set(past + microseconds(1));
  loop->Run();

  std::erase(deadlines, kNever);
  std::ranges::sort(deadlines);
  EXPECT_GT(fired.size(), 100);
  EXPECT_EQ(fired, deadlines);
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

// Two are ready in one pass, and the first closes the second and opens another of its number.
TEST(Watch, AnEventOfAClosedDescriptorMissesItsSuccessor) {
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

}  // namespace
}  // namespace cuttle::io
