#include "agent/store/packed_resource.h"

#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace cuttle::store {
namespace {

using ::testing::ElementsAre;

TEST(PackedResource, KnowsItsPlaceAfterTheMessageHasGone) {
  v1::Resource route;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      R"(name: 'web' route {attachments {listener: 'a'} attachments {listener: 'b'}
           rules {filters: 'guard' backends {cluster: 'web:80'} backends {}}})",
      &route));
  const ResourcePtr packed = Pack(route);
  EXPECT_EQ(packed->Unpack().SerializeAsString(), route.SerializeAsString());
  route.Clear();
  EXPECT_EQ(packed->key(), ResourceKey(v1::RESOURCE_KIND_ROUTE, "web"));
  EXPECT_THAT(packed->listeners(), ElementsAre(ResourceKey(v1::RESOURCE_KIND_LISTENER, "a"),
                                               ResourceKey(v1::RESOURCE_KIND_LISTENER, "b")));
  EXPECT_THAT(packed->references(), ElementsAre(ResourceKey(v1::RESOURCE_KIND_FILTER, "guard"),
                                                ResourceKey(v1::RESOURCE_KIND_CLUSTER, "web:80")));
}

TEST(PackedResource, StaysReadableWithTextThatIsNotUtf8) {
  v1::Resource resource;
  resource.mutable_filter()->set_ca_certificates("caf\xe9 caf\xc3\xa9 \xff");
  resource.mutable_filter()->add_credentials()->set_value("\xff");
  const v1::Filter filter = Pack(resource)->Unpack().filter();
  EXPECT_EQ(filter.ca_certificates(), "caf? caf\xc3\xa9 ?");
  EXPECT_EQ(filter.credentials(0).value(), "\xff");
}

}  // namespace
}  // namespace cuttle::store
