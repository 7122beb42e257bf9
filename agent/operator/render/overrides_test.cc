#include "agent/operator/render/overrides.h"

#include <type_traits>
#include <utility>

#include "gtest/gtest.h"

namespace cuttle::lifecycle {
namespace {

// What is derived from a gateway's objects takes this type, and so cannot miss the overrides.
TEST(Overridden, CannotBeMadeWithoutTheOverridesOrChangedAfterThem) {
  EXPECT_FALSE(std::is_default_constructible_v<Overridden>);
  EXPECT_FALSE(std::is_aggregate_v<Overridden>);
  EXPECT_FALSE((std::is_constructible_v<Overridden, Draft>));
  EXPECT_FALSE((std::is_constructible_v<Overridden, Draft, const Variant&>));
  EXPECT_TRUE((std::is_same_v<decltype(std::declval<Overridden&>().operator->()), const Draft*>));
}

}  // namespace
}  // namespace cuttle::lifecycle
