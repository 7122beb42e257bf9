#include <set>
#include <string_view>

#include "filters/error_pages/causes.h"
#include "gtest/gtest.h"
#include "proxy/http/cause.h"

namespace cuttle::filter {
namespace {

using http::Cause;

TEST(Causes, ErrorPagesKnowsJustThoseThatItCanMeet) {
  std::set<std::string_view> expected = {"backend", "gateway", http::kRouteReply};
  for (const http::CauseInfo& cause : http::kCauses) expected.insert(cause.name);
  // These come before a rule is chosen, but for the last: gRPC's answers get no page.
  for (const Cause cause : {Cause::kHeadTooLarge, Cause::kTargetTooLong, Cause::kHeadTimeout,
                            Cause::kUnknownCoding, Cause::kUnknownVersion, Cause::kConnectMethod,
                            Cause::kMisdirected, Cause::kLoop, Cause::kGrpcDeadline}) {
    expected.erase(http::Describe(cause).name);
  }
  const auto& known = filters::error_pages::kCauses;
  EXPECT_EQ(std::set(known.begin(), known.end()), expected);
}

}  // namespace
}  // namespace cuttle::filter
