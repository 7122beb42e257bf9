#include "agent/status/merge.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::status {
namespace {

using model::Node;
using State = model::Condition::State;
using ::testing::ElementsAre;

constexpr absl::Time kEarlier = absl::FromUnixSeconds(60);
constexpr absl::Time kLater = absl::FromUnixSeconds(120);

Node Yaml(const std::string& text) { return model::ParseDocuments(text)->front(); }

// The status after the patch has been sent and applied.
Node Apply(const model::Status& desired, Node live, absl::Time now = kLater) {
  const Node patch = *model::ParseJson(model::ToJson(Merge(desired, live, now).value()));
  for (const Node& field : patch.children) model::Set(live, field.key, field);
  return live;
}

model::Status Gateway(int64_t generation, State state, const std::string& message = "") {
  return {.key = {model::Kind::kGateway},
          .generation = generation,
          .conditions = {{"Programmed", state, "Reason", message}},
          .listeners = {{"http", {model::Kind::kHttpRoute}, 1, {{"Accepted", State::kTrue}}}}};
}

model::ParentRef Parent(const std::string& name) {
  return {.group = std::string(model::kGatewayGroup), .kind = "Gateway", .name = name};
}

std::string Entry(std::string_view controller, std::string_view name) {
  return absl::StrCat("- {controllerName: ", controller,
                      ", parentRef: {group: ", model::kGatewayGroup,
                      ", kind: Gateway, name: ", name, "}}\n");
}

TEST(Merge, KeepsOneEntryWhereTheCrdPrunesTheControllersName) {
  const model::Status desired{.key = {model::Kind::kInferencePool}, .parents = {{Parent("edge")}}};
  const Node live = Yaml("parents:\n" + Entry("null", "edge"));
  EXPECT_EQ(Apply(desired, live)["parents"].children.size(), 1);
}

TEST(Merge, HasNothingToWriteTheSecondTime) {
  const model::Status desired = Gateway(1, State::kTrue, "\"quoted\" \\ \n é");
  const Node live = Apply(desired, Node(), kEarlier);
  EXPECT_EQ(live["conditions"].children[0]["message"].text, desired.conditions[0].message);
  EXPECT_FALSE(Merge(desired, live, kLater).has_value());
}

TEST(Merge, WritesNothingToARouteThatWasNeverOurs) {
  const model::Status desired{.key = {model::Kind::kHttpRoute}};
  EXPECT_FALSE(Merge(desired, Node(), kLater).has_value());
  EXPECT_FALSE(Merge(desired, Yaml("parents:\n" + Entry("a.b/c", "edge")), kLater).has_value());
}

TEST(Merge, MovesTheTransitionTimeOnlyWithTheState) {
  const Node live = Apply(Gateway(1, State::kTrue), Node(), kEarlier);
  const Node same = Apply(Gateway(2, State::kTrue, "new"), live)["conditions"].children[0];
  EXPECT_EQ(same["lastTransitionTime"].text, "1970-01-01T00:01:00Z");
  EXPECT_EQ(same["observedGeneration"].integer(), 2);
  const Node flipped = Apply(Gateway(1, State::kFalse), live)["conditions"].children[0];
  EXPECT_EQ(flipped["lastTransitionTime"].text, "1970-01-01T00:02:00Z");
}

TEST(Merge, DoesNotUnsayWhatIsKnownOfAGeneration) {
  const Node live = Apply(Gateway(1, State::kTrue), Node(), kEarlier);
  EXPECT_FALSE(Merge(Gateway(1, State::kUnknown), live, kLater).has_value());
  EXPECT_EQ(Apply(Gateway(2, State::kUnknown), live)["conditions"].children[0]["status"].text,
            "Unknown");
}

TEST(Merge, DropsAMendedFaultWhileAProxyIsAwaited) {
  const auto after = [](const std::string& reason) {
    model::Status failed = Gateway(1, State::kFalse, "old");
    failed.conditions[0].reason = reason;
    return Merge(Gateway(1, State::kUnknown, "waiting"), Apply(failed, Node()), kLater);
  };
  for (const char* mended : {"Invalid", "HostnameConflict", "AddressNotAssigned", "NoResources"}) {
    const Node patch = after(mended).value_or(Node());
    ASSERT_EQ(patch["conditions"].children.size(), 1) << mended;
    EXPECT_EQ(patch["conditions"].children[0]["status"].text, "Unknown");
    EXPECT_EQ(patch["conditions"].children[0]["message"].text, "waiting");
  }
  for (const char* unsettled : {"PortUnavailable", "AddressNotUsable", "Pending"}) {
    EXPECT_FALSE(after(unsettled).has_value()) << unsettled;
  }
}

TEST(Merge, KeepsOthersConditionsAndDropsOurStaleOnes) {
  const Node merged = Apply(
      Gateway(1, State::kTrue),
      Yaml("conditions: [{type: Conflicted}, {type: cuttle.dev/Old}, {type: example.com/Billed}]"));
  std::vector<std::string> types;
  for (const Node& one : merged["conditions"].children) types.push_back(one["type"].text);
  EXPECT_THAT(types, ElementsAre("example.com/Billed", "Programmed"));
}

TEST(Merge, AddsNoMoreConditionsThanTheListHasRoomFor) {
  std::string live = "conditions:\n";
  for (int i = 0; i < 7; ++i) absl::StrAppend(&live, "- {type: example.com/C", i, "}\n");
  model::Status desired = Gateway(1, State::kTrue);
  desired.conditions.push_back({"AddressesAssigned", State::kTrue});
  const Node merged = Apply(desired, Yaml(live));
  ASSERT_EQ(merged["conditions"].children.size(), 8);
  EXPECT_EQ(merged["conditions"].children.back()["type"].text, "Programmed");
  EXPECT_FALSE(Merge(desired, merged, kLater).has_value());
}

TEST(Merge, WritesRoutabilityOnceForEachGenerationIfTheCrdPrunesIt) {
  model::Status desired = Gateway(1, State::kTrue);
  desired.conditions.push_back({"AddressesAssigned", State::kTrue});
  desired.addresses = {{"IPAddress", "10.96.0.1", "Cluster"}, {"IPAddress", "192.0.2.1"}};
  Node live = Apply(desired, Node());
  EXPECT_EQ(live["addresses"].children[0]["routability"].text, "Cluster");
  EXPECT_FALSE(live["addresses"].children[1]["routability"].is_null());
  EXPECT_FALSE(Merge(desired, live, kLater).has_value());

  model::Set(live, "addresses",
             Yaml("[{type: IPAddress, value: 10.96.0.1}, {type: IPAddress, value: 192.0.2.1}]"));
  EXPECT_FALSE(Merge(desired, live, kLater).has_value());
  desired.generation = 2;
  EXPECT_EQ(Apply(desired, live)["addresses"].children[0]["routability"].text, "Cluster");
}

TEST(Merge, ChangesOnlyOurEntriesAndLeavesTheRestInPlace) {
  const std::string_view ours = model::kControllerName;
  const Node live = Yaml("parents:\n" + Entry(ours, "kept") + Entry("a.b/c", "kept") +
                         Entry(ours, "stale") + Entry(ours, "other-install"));
  const model::Status desired{
      .key = {model::Kind::kHttpRoute},
      .parents = {{Parent("new"), {{"Accepted"}}}, {Parent("kept"), {{"Accepted"}}}},
      .foreign_parents = {Parent("other-install")}};

  const Node merged = Apply(desired, live);
  std::vector<std::string> entries;
  for (const Node& entry : merged["parents"].children) {
    entries.push_back(
        absl::StrCat(entry["parentRef"]["name"].text, ":", entry["conditions"].children.size()));
  }
  EXPECT_THAT(entries, ElementsAre("kept:1", "kept:0", "other-install:0", "new:1"));
  EXPECT_FALSE(Merge(desired, merged, kLater).has_value());
}

TEST(Merge, AddsNoMoreEntriesThanTheListHasRoomFor) {
  std::string live = "parents:\n";
  for (int i = 0; i < 31; ++i) live += Entry("a.b/c", absl::StrCat("g", i));
  const model::Status desired{.key = {model::Kind::kHttpRoute},
                              .parents = {{Parent("one")}, {Parent("two")}}};
  const Node merged = Apply(desired, Yaml(live));
  EXPECT_EQ(merged["parents"].children.size(), 32);
  EXPECT_FALSE(Merge(desired, merged, kLater).has_value());
}

TEST(Merge, CutsAnOverlongMessageBetweenCharacters) {
  const std::string start(32767, 'a');
  const Node merged = Apply(Gateway(1, State::kFalse, start + "é"), Node());
  EXPECT_EQ(merged["conditions"].children[0]["message"].text, start);
}

}  // namespace
}  // namespace cuttle::status
