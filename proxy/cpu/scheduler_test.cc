#include "proxy/cpu/scheduler.h"

#include <deque>
#include <string>

#include "gtest/gtest.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::cpu {
namespace {

constexpr io::Duration kSlice = Scheduler::kSlice;

class SchedulerTest : public testing::Test {
 protected:
  struct Step final : Scheduler::Waiter {
    Step(SchedulerTest& test, std::string tenant, char mark, io::Duration cost)
        : test(test), tenant(std::move(tenant)), mark(mark), cost(cost) {}

    void OnTurn() override {
      EXPECT_TRUE(test.scheduler_.MayRun(tenant));
      test.scheduler_.Charge(tenant, cost);
      test.order_ += mark;
      if (test.order_.size() == test.steps_.size()) test.loop_->Stop();
    }

    SchedulerTest& test;
    std::string tenant;
    char mark;
    io::Duration cost;
  };

  void Queue(const std::string& tenant, std::string_view marks, io::Duration cost,
             bool heavy = false) {
    for (const char mark : marks) {
      scheduler_.Wait(tenant, steps_.emplace_back(*this, tenant, mark, cost), heavy);
    }
  }

  std::string RunAll() {
    loop_->Run();
    return order_;
  }

  std::unique_ptr<io::EventLoop> loop_ = *io::EventLoop::Create();
  telemetry::Stats stats_;
  Scheduler scheduler_{*loop_, stats_};
  std::deque<Step> steps_;
  std::string order_;
};

TEST_F(SchedulerTest, StepsRunAtOnceUntilThePassHasUsedItsSlice) {
  scheduler_.Charge("a", kSlice / 2);
  EXPECT_TRUE(scheduler_.MayRun("b"));
  scheduler_.Charge("b", kSlice / 2);
  EXPECT_FALSE(scheduler_.MayRun("c"));
}

TEST_F(SchedulerTest, NoStepOvertakesItsOwnTenantsQueue) {
  Queue("a", "a", kSlice);
  EXPECT_FALSE(scheduler_.MayRun("a"));
  EXPECT_TRUE(scheduler_.MayRun("b"));
}

TEST_F(SchedulerTest, TenantsGetEqualTimeWhateverTheirStepsCost) {
  Queue("a", "aaa", 2 * kSlice);
  Queue("b", "bbbbbbbbbb", kSlice / 2);
  EXPECT_EQ(RunAll(), "abbbbabbbbabb");
}

TEST_F(SchedulerTest, NewRequestsAlternateWithHeavyOnes) {
  Queue("a", "HHHH", kSlice, /*heavy=*/true);
  Queue("a", "ll", kSlice);
  EXPECT_EQ(RunAll(), "lHlHHH");
}

TEST_F(SchedulerTest, ATenantRestsAfterALongStep) {
  const io::Time start = loop_->now();
  scheduler_.Charge("a", 10 * kSlice);
  EXPECT_EQ(scheduler_.RestOf("a"), 20 * kSlice);
  EXPECT_LT(scheduler_.RestOf("b"), io::Duration::zero());
  Queue("a", "a", kSlice);
  EXPECT_EQ(RunAll(), "a");
  EXPECT_GE(loop_->now() - start, 20 * kSlice);
}

}  // namespace
}  // namespace cuttle::cpu
