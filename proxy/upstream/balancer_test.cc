#include "proxy/upstream/balancer.h"

#include <map>

#include "gtest/gtest.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {
namespace {

using std::chrono_literals::operator""s;

class BalancerTest : public testing::Test {
 protected:
  // A host's port is its place in `weights`, from 1.
  static std::shared_ptr<const Config> MakeConfig(v1::Balancing::Policy policy,
                                                  const std::vector<uint32_t>& weights) {
    Settings settings;
    settings.cluster.mutable_balancing()->set_policy(policy);
    std::vector<Host> hosts;
    for (const uint32_t weight : weights) {
      const io::Address address = io::Address().WithPort(hosts.size() + 1);
      hosts.push_back({address, StableHash(address), weight, std::make_shared<Record>()});
    }
    return std::make_shared<Config>(std::move(settings), std::move(hosts));
  }

  std::map<int, int> Count(const std::shared_ptr<const Config>& config, int picks) {
    Balancer balancer(context_, config);
    std::map<int, int> counts;
    for (int i = 0; i < picks; ++i)
      ++counts[config->hosts[balancer.Pick({}).value()].address.port()];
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

TEST_F(BalancerTest, EjectedHostsAreUsedOnlyWhenThereIsNoOther) {
  const auto config = MakeConfig({}, {1, 1});
  v1::Ejection at_once;
  at_once.set_consecutive_failures(1);
  ASSERT_TRUE(config->hosts[0].record->Failed(at_once, loop_->now()));
  EXPECT_EQ(Count(config, 4), (std::map<int, int>{{config->hosts[1].address.port(), 4}}));
  ASSERT_TRUE(config->hosts[1].record->Failed(at_once, loop_->now()));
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
    const uint16_t was = four->hosts[before.Pick(query).value()].address.port();
    if (three->hosts[after.Pick(query).value()].address.port() == was) continue;
    EXPECT_EQ(was, 4);
    ++moved;
  }
  EXPECT_NEAR(moved, 50, 25);
}

TEST(Record, EjectionsInARowGrowLonger) {
  v1::Ejection ejection;
  ejection.set_consecutive_failures(2);
  const io::Time start(1000s);
  Record record;
  EXPECT_FALSE(record.Failed(ejection, start));
  record.Succeeded();
  EXPECT_FALSE(record.Failed(ejection, start));
  EXPECT_TRUE(record.Failed(ejection, start));
  EXPECT_TRUE(record.ejected(start + 9s));
  EXPECT_FALSE(record.ejected(start + 10s));
  EXPECT_FALSE(record.Failed(ejection, start + 10s));
  EXPECT_TRUE(record.Failed(ejection, start + 10s));
  EXPECT_TRUE(record.ejected(start + 29s));
  EXPECT_FALSE(record.ejected(start + 30s));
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
