#include "common/backoff.h"

#include <chrono>
#include <set>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Ge;
using ::testing::Le;

TEST(Backoff, DoublesUpToItsLimitAndStartsOverWhenReset) {
  Backoff backoff(200ms, 1000ms);
  for (const int most : {200, 400, 800, 1000, 1000, 1000}) {
    EXPECT_THAT(backoff.Next().count(), AllOf(Ge(most / 2), Le(most)));
  }
  backoff.Reset();
  EXPECT_THAT(backoff.Next().count(), AllOf(Ge(100), Le(200)));
}

TEST(Backoff, SpreadsClientsThatFailedTogether) {
  std::set<Backoff::Duration> waits;
  for (int client = 0; client < 1000; ++client) waits.insert(Backoff(200ms, 5s).Next());
  // Nearly all of the 101 possible waits come up.
  EXPECT_GT(waits.size(), 50);
}

}  // namespace
}  // namespace cuttle
