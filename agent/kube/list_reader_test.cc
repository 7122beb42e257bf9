#include "agent/kube/list_reader.h"

#include <string>
#include <vector>

#include "agent/model/compose.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::kube {
namespace {

using ::testing::ElementsAre;

// The items and then the rest, or "fault".
std::vector<std::string> Read(std::string_view text, size_t piece_size) {
  std::vector<std::string> parts;
  const auto add = [&](const model::Node& node) { parts.push_back(model::ToJson(node)); };
  ListReader reader(add);
  bool ok = true;
  for (size_t at = 0; ok && at < text.size(); at += piece_size) {
    ok = reader.Add(text.substr(at, piece_size)).ok();
  }
  const absl::StatusOr<model::Node> rest = reader.Finish();
  parts.push_back(ok && rest.ok() ? model::ToJson(*rest) : "fault");
  return parts;
}

TEST(ListReader, GivesTheSameHoweverTheTextIsCut) {
  constexpr std::string_view kList = R"({"other": [{"items": [{}]}], "items" : [
      {"a": "}]\\"}, {"b": [{"items": [1]}], "c": "\"{["}
    ], "metadata": {"items": [{}]}})";
  for (size_t size = 1; size <= kList.size(); ++size) {
    ASSERT_THAT(Read(kList, size),
                ElementsAre(R"({"a":"}]\\"})", R"({"b":[{"items":[1]}],"c":"\"{["})",
                            R"({"other":[{"items":[{}]}],"items":[],"metadata":{"items":[{}]}})"))
        << size;
  }
}

TEST(ListReader, AListThatIsCutShortOrMalformedIsAFault) {
  EXPECT_THAT(Read(R"({"kind": "List", "items": [{"a": 1}, {"b")", 7),
              ElementsAre(R"({"a":1})", "fault"));
  EXPECT_THAT(Read(R"({"kind": "List", "items": [{"a": 1})", 7),
              ElementsAre(R"({"a":1})", "fault"));
  EXPECT_THAT(Read(R"({"items": [{"a" 1}, {"b": 2}]})", 7), ElementsAre("fault"));
  EXPECT_THAT(Read("<html>}}]", 7), ElementsAre("fault"));
}

}  // namespace
}  // namespace cuttle::kube
