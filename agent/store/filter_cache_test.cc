#include "agent/store/filter_cache.h"

#include "cuttle/v1/snapshot.pb.h"
#include "gtest/gtest.h"

namespace cuttle::store {
namespace {

TEST(FilterCacheTest, KeysWithOneHashKeepTheirOwnFilters) {
  constexpr uint64_t kHash = 42;
  FilterCache cache({});
  const auto get = [&cache](const std::string& name, const std::string& config) {
    const translate::SharedFilters& shared = cache.Get(kHash, {name, {HashedString(config)}}, [&] {
      v1::Resource resource;
      resource.set_name(name);
      resource.mutable_filter()->set_id("body_limit");
      resource.mutable_filter()->set_config(config);
      return std::vector{resource};
    });
    return shared.resources.at(0);
  };

  const translate::ResourcePtr first = get("shop", R"({"maxBytes":1})");
  EXPECT_EQ(get("bank", R"({"maxBytes":1})")->name(), "bank");
  EXPECT_EQ(get("shop", R"({"maxBytes":2})")->filter().config(), R"({"maxBytes":2})");
  EXPECT_EQ(get("shop", R"({"maxBytes":1})"), first);
  EXPECT_EQ(cache.validations(), 3);

  cache.Erase(kHash);
  EXPECT_TRUE(cache.empty());
}

}  // namespace
}  // namespace cuttle::store
