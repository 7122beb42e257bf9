#include "proxy/upstream/balancer.h"

#include <map>

#include "gtest/gtest.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {
namespace {

using std::chrono_literals::operator""s;

class BalancerTest : public testing::Test {
 protected:
  // A host's port is its place in `weights`, from 1. So is its place in `ages`, if it has one.
  static std::shared_ptr<const Config> MakeConfig(v1::Balancing::Policy policy,
                                                  const std::vector<uint32_t>& weights,
                                                  const std::vector<io::Duration>& ages = {}) {
    Settings settings;
    settings.cluster.mutable_balancing()->set_policy(policy);
    std::vector<Host> hosts;
    for (const uint32_t weight : weights) {
      const io::Address address = io::Address().WithPort(hosts.size() + 1);
      const io::Time added = ages.empty() ? io::Time() : io::Clock::now() - ages[hosts.size()];
      hosts.push_back({address, StableHash(address), weight, std::make_shared<HostStats>(added)});
    }
    const auto set = std::make_shared<const HostSet>(std::move(hosts));
    const bool hashes = policy == v1::Balancing::POLICY_IP_HASH;
    return std::make_shared<Config>(std::move(settings), set,
                                    hashes ? std::make_shared<Ring>(set->hosts()) : nullptr);
  }

  std::map<int, int> Count(const std::shared_ptr<const Config>& config, int picks) {
    Balancer balancer(context_, config);
    std::map<int, int> counts;
    for (int i = 0; i < picks; ++i)
      ++counts[config->set->hosts()[balancer.Pick({}).value()].address.port()];
    return counts;
  }

  std::unique_ptr<io::EventLoop> loop_ = io::EventLoop::Create().value();
  telemetry::Stats stats_;
  Context context_{*loop_, stats_, 0, [] { return false; }};
};

TEST_F(BalancerTest, WeightsAreExactOverEachRound) {
  EXPECT_EQ(Count(MakeConfig(v1::Balancing::POLICY_WEIGHTED_ROUND_ROBIN, {5, 1, 2}), 16),
            (std::map<int, int>{{1, 10}, {2, 2}, {3, 4}}));
}

TEST_F(BalancerTest, TheDefaultHonoursWeights) {
  EXPECT_EQ(Count(MakeConfig({}, {5, 1, 2}), 16), (std::map<int, int>{{1, 10}, {2, 2}, {3, 4}}));
}

TEST_F(BalancerTest, AHeavyHostThatFailsLosesItsShare) {
  const auto config = MakeConfig({}, {1000, 1});
  for (const Host& host : config->set->hosts()) {
    for (int i = 0; i < 5 && host.weight > 1; ++i) host.stats->NoteError({}, nullptr, {});
  }
  EXPECT_LT(Count(config, 4000)[1], 200);
}

TEST_F(BalancerTest, ANewHostStartsSlowly) {
  std::map<int, int> counts = Count(MakeConfig({}, {1, 1, 1, 1}, {60s, 30s, 15s, 0s}), 26000);
  EXPECT_NEAR(counts[1], 10000, 500);
  EXPECT_NEAR(counts[2], 10000, 500);
  EXPECT_NEAR(counts[3], 5000, 500);
  EXPECT_NEAR(counts[4], 1000, 250);
}

TEST_F(BalancerTest, HostsThatAreAllNewAreNotHeldBack) {
  EXPECT_EQ(Count(MakeConfig({}, {1, 1, 1}, {2s, 1s, 0s}), 30),
            (std::map<int, int>{{1, 10}, {2, 10}, {3, 10}}));
}

TEST_F(BalancerTest, EjectedHostsAreUsedOnlyWhenThereIsNoOther) {
  const auto config = MakeConfig({}, {1, 1});
  v1::Ejection at_once;
  at_once.set_consecutive_failures(1);
  ASSERT_TRUE(config->set->hosts()[0].stats->NoteUnreachable(at_once, loop_->now()));
  EXPECT_EQ(Count(config, 4), (std::map<int, int>{{config->set->hosts()[1].address.port(), 4}}));
  ASSERT_TRUE(config->set->hosts()[1].stats->NoteUnreachable(at_once, loop_->now()));
  EXPECT_EQ(Count(config, 4), (std::map<int, int>{{1, 2}, {2, 2}}));
}

TEST_F(BalancerTest, RemovingAHostMovesOnlyItsOwnClients) {
  const auto hashed = v1::Balancing::POLICY_IP_HASH;
  const auto four = MakeConfig(hashed, {1, 1, 1, 1});
  const auto three = MakeConfig(hashed, {1, 1, 1});
  Balancer before(context_, four);
  Balancer after(context_, three);
  int moved = 0;
  for (uint8_t i = 0; i < 200; ++i) {
    const Balancer::Query query{.client = io::Address(std::array<uint8_t, 4>{10, 0, 0, i}, i)};
    const uint16_t was = four->set->hosts()[before.Pick(query).value()].address.port();
    if (three->set->hosts()[after.Pick(query).value()].address.port() == was) continue;
    EXPECT_EQ(was, 4);
    ++moved;
  }
  EXPECT_NEAR(moved, 50, 25);
}

TEST(HostStats, EjectionsInARowGrowLonger) {
  v1::Ejection ejection;
  ejection.set_consecutive_failures(2);
  const io::Time start(1000s);
  HostStats stats;
  EXPECT_FALSE(stats.NoteUnreachable(ejection, start));
  stats.NoteSuccess();
  EXPECT_FALSE(stats.NoteUnreachable(ejection, start));
  EXPECT_TRUE(stats.NoteUnreachable(ejection, start));
  EXPECT_TRUE(stats.ejected(start + 9s));
  EXPECT_FALSE(stats.ejected(start + 10s));
  EXPECT_FALSE(stats.NoteUnreachable(ejection, start + 10s));
  EXPECT_TRUE(stats.NoteUnreachable(ejection, start + 10s));
  EXPECT_TRUE(stats.ejected(start + 29s));
  EXPECT_FALSE(stats.ejected(start + 30s));
}

TEST(Breaker, OpensOnRecentFailuresAndLetsOneTrialDecide) {
  v1::CircuitBreaker options;
  options.set_failure_ratio(0.5);
  options.set_min_requests(2);
  const auto breaker = std::make_shared<Breaker>(options);
  const auto request = [&](io::Duration at, bool success) {
    Breaker::Permit permit;
    if (!permit.Acquire(breaker, io::Time(at))) return false;
    permit.Report(success, io::Time(at));
    return true;
  };
  EXPECT_TRUE(request(100s, false));
  EXPECT_TRUE(request(111s, false));  // The first has left the window.
  EXPECT_TRUE(request(112s, false));
  EXPECT_FALSE(request(141s, true));
  {
    Breaker::Permit abandoned;
    EXPECT_TRUE(abandoned.Acquire(breaker, io::Time(142s)));
    EXPECT_FALSE(request(142s, true));
  }
  EXPECT_TRUE(request(143s, false));
  EXPECT_FALSE(request(172s, true));
  EXPECT_TRUE(request(173s, true));
  EXPECT_TRUE(request(173s, true));
}

}  // namespace
}  // namespace cuttle::upstream
