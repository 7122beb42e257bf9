#include "filters/rate_limit/buckets.h"

#include <random>

#include "gtest/gtest.h"

namespace cuttle::filters::rate_limit {
namespace {

using namespace std::chrono_literals;

Micros now;

class BucketsTest : public testing::Test {
 protected:
  BucketsTest() { now = 480'000h; }

  int Passing(int tries, uint64_t key, const Limit& limit, size_t max_keys = 1024) {
    int passed = 0;
    for (int i = 0; i < tries; ++i) passed += buckets.Take(key, limit, max_keys).wait == 0s ? 1 : 0;
    return passed;
  }

  Buckets buckets{[] { return now; }};
};

TEST_F(BucketsTest, TokensReturnEvenlyUpToTheBurst) {
  const Limit limit{.requests = 10, .burst = 4, .window = 10s};
  EXPECT_EQ(Passing(9, 1, limit), 4);
  now += 250ms;
  EXPECT_EQ(buckets.Take(1, limit, 1024).wait, 750ms);
  now += 1750ms;
  EXPECT_EQ(Passing(9, 1, limit), 2);
  now += 1h;
  EXPECT_EQ(Passing(9, 1, limit), 4);
}

TEST_F(BucketsTest, FixedWindowStartsAtMultiplesOfItsLength) {
  const Limit limit{.fixed_window = true, .requests = 3, .burst = 3, .window = 1min};
  now += 58s;
  EXPECT_EQ(Passing(9, 1, limit), 3);
  now += 1s;
  EXPECT_EQ(Passing(9, 1, limit), 0);
  now += 1s;
  EXPECT_EQ(Passing(9, 1, limit), 3);
}

TEST_F(BucketsTest, LoweringTheLimitLeavesNoDebt) {
  EXPECT_EQ(Passing(900, 1, {.requests = 1000, .burst = 1000, .window = 10s}), 900);
  const Limit lower{.requests = 10, .burst = 10, .window = 10s};
  EXPECT_EQ(Passing(9, 1, lower), 0);
  now += 1s;
  EXPECT_EQ(Passing(9, 1, lower), 1);
}

TEST_F(BucketsTest, ClockSetBackNeitherRefillsNorFreezes) {
  const Limit limit{.requests = 2, .burst = 2, .window = 2s};
  EXPECT_EQ(Passing(9, 1, limit), 2);
  now -= 1h;
  EXPECT_EQ(Passing(9, 1, limit), 0);
  now += 1s;
  EXPECT_EQ(Passing(9, 1, limit), 1);
}

TEST_F(BucketsTest, FullBucketsMakeRoom) {
  const Limit limit{.requests = 1, .burst = 1, .window = 1s};
  for (uint64_t key = 0; key < 1000; ++key) Passing(1, key, limit, 64);
  EXPECT_EQ(buckets.size(), 64U);
  EXPECT_TRUE(buckets.Take(1000, limit, 64).overflowed);
  now += 1s;
  for (uint64_t key = 2000; key < 2064; ++key) EXPECT_EQ(Passing(2, key, limit, 64), 1);
}

// A second table, with room for all, sees the requests that passed. It must pass them too.
TEST_F(BucketsTest, CrowdingNeverLetsAKeyPastItsLimit) {
  for (const bool fixed_window : {false, true}) {
    const Limit limit{.fixed_window = fixed_window, .requests = 4, .burst = 4, .window = 4s};
    Buckets roomy([] { return now; });
    std::mt19937_64 random(1);
    int passed = 0;
    int overflowed = 0;
    for (int i = 0; i < 50'000; ++i) {
      // Steps of 1/64 s keep the arithmetic exact.
      now += Micros(15'625) * (random() % 8);
      const uint64_t key = Buckets::kShards * (random() % (random() % 2 == 0 ? 3 : 12));
      const Buckets::Outcome outcome = buckets.Take(key, limit, 2 * Buckets::kShards);
      overflowed += outcome.overflowed ? 1 : 0;
      if (outcome.wait != 0s) continue;
      ++passed;
      ASSERT_EQ(roomy.Take(key, limit, 1024).wait, 0s) << "request " << i;
    }
    EXPECT_GT(passed, 1000);
    EXPECT_GT(overflowed, 1000);
    EXPECT_LE(buckets.size(), 2U);
  }
}

}  // namespace
}  // namespace cuttle::filters::rate_limit
