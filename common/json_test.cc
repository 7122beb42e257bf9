#include "common/json.h"

#include "gtest/gtest.h"

namespace cuttle::json {
namespace {

TEST(Json, KeepsTypesAndOrder) {
  constexpr std::string_view kText = R"({"b":[1,-2.5,1e+19,true,null,"1"],"a":{}})";
  const Node node = Parse(kText).value();
  EXPECT_EQ(Dump(node), kText);
  EXPECT_EQ(node["b"].children[0].string(), "");
  EXPECT_EQ(node["b"].children[1].number(), -2.5);
  EXPECT_EQ(node["b"].children[5].number(), std::nullopt);
  EXPECT_EQ(Parse("9223372036854775808")->type, Node::Type::kFloat);
}

TEST(Json, RefusesRepeatedKeysAndDeepNesting) {
  EXPECT_FALSE(Parse(R"([{"a":1,"\u0061":2}])").ok());
  EXPECT_TRUE(Parse(std::string(32, '[') + "null" + std::string(32, ']')).ok());
  EXPECT_FALSE(Parse(std::string(33, '[') + std::string(33, ']')).ok());
}

TEST(Json, ReplacesBytesThatAreNotUtf8UnlessAsked) {
  EXPECT_EQ(Dump(String("é\xE9\n")), R"("é\ufffd\u000a")");
  EXPECT_EQ(Dump(String("\xE9"), BadByte::kKeep), "\"\xE9\"");
}

}  // namespace
}  // namespace cuttle::json
