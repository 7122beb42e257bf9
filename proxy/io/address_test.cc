#include "proxy/io/address.h"

#include "gtest/gtest.h"

namespace cuttle::io {
namespace {

Address Ip(std::string_view text) { return Address::ParseIp(text).value(); }

TEST(Address, PrintsWhatItParses) {
  for (const char* text : {"10.0.0.1:80", "[::1]:443", "[2001:db8::7]:65535"}) {
    EXPECT_EQ(Address::Parse(text).value().ToString(), text);
  }
  EXPECT_EQ(Address::Parse(":9901").value().ToString(), "[::]:9901");
  EXPECT_EQ(Ip("::ffff:10.0.0.1"), Ip("10.0.0.1"));
  for (const char* text : {"", "80", "10.0.0.1", "10.0.0.1:65536", "::1:80", "a.test:80", ":+1"}) {
    EXPECT_EQ(Address::Parse(text), std::nullopt) << text;
  }
}

TEST(Address, KnowsEverySpellingOfThisMachine) {
  for (const char* text : {"127.0.0.1", "127.9.9.9", "0.0.0.0", "169.254.0.1", "::1",
                           "::", "fe80::1", "::ffff:127.0.0.1"}) {
    EXPECT_TRUE(Ip(text).is_local()) << text;
  }
  for (const char* text : {"10.0.0.1", "169.253.0.1", "fd00::1", "::2"}) {
    EXPECT_FALSE(Ip(text).is_local()) << text;
  }
}

TEST(Networks, ComparesExactlyThePrefixWithinOneFamily) {
  Networks networks;
  ASSERT_TRUE(networks.Add("10.64.0.0/10") && networks.Add("192.0.2.1") && networks.Add("::/0"));
  for (const char* text : {"10.64.0.0", "10.127.255.255", "192.0.2.1", "fd00::1"}) {
    EXPECT_TRUE(networks.Contains(Ip(text))) << text;
  }
  for (const char* text : {"10.63.255.255", "10.128.0.0", "192.0.2.2"}) {
    EXPECT_FALSE(networks.Contains(Ip(text))) << text;
  }
  for (const char* text : {"10.0.0.0/33", "::/129", "10.0.0.0/", "10.0.0/8", "/8"}) {
    EXPECT_FALSE(networks.Add(text)) << text;
  }
}

}  // namespace
}  // namespace cuttle::io
