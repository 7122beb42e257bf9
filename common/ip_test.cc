#include "common/ip.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle {
namespace {

using ::testing::ElementsAre;

TEST(Ip, HasOneSpelling) {
  EXPECT_EQ(Ip::Parse("::FFFF:a00:1").value().ToString(), "10.0.0.1");
  EXPECT_EQ(Ip::Parse("2001:DB8:0::07").value().ToString(), "2001:db8::7");
  EXPECT_FALSE(Ip::Parse(std::string_view("10.0.0.1\0x", 10)));
}

TEST(IpRange, IsCoveredExactly) {
  const auto cidrs = [](std::string_view text) { return IpRange::Parse(text).value().ToCidrs(); };
  EXPECT_THAT(cidrs("10.0.0.1-10.0.0.8"),
              ElementsAre("10.0.0.1/32", "10.0.0.2/31", "10.0.0.4/30", "10.0.0.8/32"));
  EXPECT_THAT(cidrs("::-ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"), ElementsAre("::/0"));
  EXPECT_THAT(cidrs("::1"), ElementsAre("::1/128"));
  for (const char* bad : {"10.0.0.2-10.0.0.1", "10.0.0.1-::1", "10.0.0.0/33", "localhost", ""}) {
    EXPECT_FALSE(IpRange::Parse(bad)) << bad;
  }
  for (const char* bad : {"10.0.0.1-10.0.0.8", "10.0.0.0/ 8", "10.0.0.0/+8"}) {
    EXPECT_FALSE(IpRange::ParseCidr(bad)) << bad;
  }
}

}  // namespace
}  // namespace cuttle
