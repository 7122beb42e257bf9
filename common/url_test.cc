#include "common/url.h"

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace cuttle {
namespace {

std::string Parts(std::string_view text) {
  const Url url = Url::Split(text);
  return absl::StrCat(url.scheme, "|", url.host, "|", url.ValidPort(80).value_or(0), "|",
                      url.target);
}

TEST(Url, SplitsWithoutRewriting) {
  EXPECT_EQ(Parts("https://A.test:8443/a/../%62?c=//d#e"), "https|A.test|8443|/a/../%62?c=//d");
  EXPECT_EQ(Parts("http://10.1?a"), "http|10.1|80|?a");
  EXPECT_EQ(Parts("[fd00::1]:6379"), "|fd00::1|6379|");
  EXPECT_EQ(Parts("a.test/?to=http://b.test"), "|a.test|80|/?to=http://b.test");
}

TEST(Url, FindsTheHostOfAnAuthorityThatIsRefused) {
  EXPECT_EQ(Parts("http://a.test:80@b.test/@c"), "http|b.test|0|/@c");
  EXPECT_EQ(Parts("http://a.{namespace}.svc:80"), "http|a.{namespace}.svc|0|");
  for (const char* text :
       {"", ":80", "a:0", "a:65536", "a:+1", "a:1:", "[10.0.0.1]", "[::1", "::1"}) {
    EXPECT_EQ(Url::Split(text).ValidPort(80), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace cuttle
