#include "proxy/overload/tally.h"

#include <string>

#include "gtest/gtest.h"

namespace cuttle::overload {
namespace {

using Shares = Tally::Shares;

Tally::Keys KeysFor(const std::string& client, std::string_view route, std::string_view tenant) {
  return Tally::KeysOf({*io::Address::ParseIp(client), route, tenant});
}

TEST(Tally, OneAddressOnManyRoutesOutweighsABusyRoute) {
  Tally tally;
  for (int i = 0; i < 80; ++i) tally.Add(KeysFor("10.0.0.1", std::to_string(i), "shop"), 1);
  for (int i = 0; i < 20; ++i) tally.Add(KeysFor("10.0.1." + std::to_string(i), "hot", "shop"), 1);
  EXPECT_EQ(tally.TopShares(), (Shares{1, 0.8, 0.01}));
  EXPECT_EQ(tally.SharesOf(KeysFor("10.0.1.3", "hot", "shop")), (Shares{1, 0.2, 0.01}));
}

TEST(Tally, OneRouteOfManyAddressesOutweighsABusyAddress) {
  Tally tally;
  for (int i = 0; i < 80; ++i) tally.Add(KeysFor("10.0.1." + std::to_string(i), "hung", "a"), 1);
  tally.Add(KeysFor("10.0.0.1", "well", "b"), 20);
  EXPECT_EQ(tally.TopShares(), (Shares{0.8, 0.8, 0.01}));
  // A newcomer to that route is nearly as heavy as those who are there.
  EXPECT_EQ(tally.SharesOf(KeysFor("10.0.2.1", "hung", "a")), (Shares{0.8, 0.8, 0}));
}

TEST(Tally, AnIpv6ClientIsItsNetwork) {
  EXPECT_EQ(KeysFor("2001:db8::1", "r", "t"), KeysFor("2001:db8::ffff:2", "r", "t"));
  EXPECT_NE(KeysFor("2001:db8::1", "r", "t"), KeysFor("2001:db8:0:1::1", "r", "t"));
  EXPECT_NE(KeysFor("10.0.0.1", "r", "t"), KeysFor("10.0.0.2", "r", "t"));
}

TEST(Tally, AnotherWorkersSummaryShowsWhoIsHeavy) {
  Tally there;
  there.Add(KeysFor("10.0.0.1", "hung", "a"), 90);
  Tally here;
  here.Add(KeysFor("10.0.0.2", "well", "b"), 10);
  here.Merge(there.Summary());
  EXPECT_EQ(here.TopShares(), (Shares{0.9, 0.9, 0.9}));
  EXPECT_EQ(here.SharesOf(KeysFor("10.0.0.2", "well", "b")), (Shares{0.1, 0.1, 0.1}));
}

}  // namespace
}  // namespace cuttle::overload
