#include "agent/translate/ingress/rewrites/block_headers.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace cuttle::translate::ingress {
namespace {

// Each of its variables names the block whose directives of one kind hold: "" for the server,
// "location", or the number of a branch.
class HeaderMerger {
 public:
  HeaderMerger(const Block& server, Block& location)
      : server_(server.headers),
        location_(location),
        server_answers_(Answers(server.steps)),
        first_steps_(location.branches.size()) {}

  HeaderEdits Merge() && {
    HeaderEdits edits{server_.input, server_.set};
    Append(location_.headers.input, edits.request);
    AddCumulative(edits);
    AddReplacing(&BlockHeaders::expires, "cuttle_expires", edits.response);
    AddReplacing(&BlockHeaders::added, "cuttle_added", edits.response);

    for (size_t i = 0; i < first_steps_.size(); ++i) {
      model::Node& step = location_.steps[location_.branches[i].step];
      Append(step["then"].children, first_steps_[i]);
      SetList(step, "then", std::move(first_steps_[i]));
    }
    location_.steps.insert(location_.steps.begin(), on_entry_.begin(), on_entry_.end());
    return edits;
  }

 private:
  void AddCumulative(HeaderEdits& edits) {
    constexpr std::string_view kVariable = "cuttle_block";
    const Nodes& own = location_.headers.set;
    const bool varies =
        (server_answers_ && !own.empty()) || AnyBranch([](const BlockHeaders& headers) {
          return !headers.input.empty() || !headers.set.empty();
        });
    if (!varies) return Append(own, edits.response);
    on_entry_.push_back(SetStep(kVariable, "location"));
    AddWhen(NotEmpty(absl::StrCat("$", kVariable)), own, edits.response);
    for (size_t i = 0; i < first_steps_.size(); ++i) {
      first_steps_[i].push_back(SetStep(kVariable, absl::StrCat(i)));
      const model::Node holds = Equals(absl::StrCat("$", kVariable), absl::StrCat(i));
      AddWhen(holds, location_.branches[i].headers.input, edits.request);
      AddWhen(holds, location_.branches[i].headers.set, edits.response);
    }
  }

  void AddReplacing(std::optional<Nodes> BlockHeaders::* kind, std::string_view variable,
                    Nodes& out) {
    const std::optional<Nodes>& own = location_.headers.*kind;
    const Nodes inherited = (server_.*kind).value_or(Nodes());
    if (!(server_answers_ && own) &&
        !AnyBranch([&](const BlockHeaders& headers) { return (headers.*kind).has_value(); })) {
      return Append(own.value_or(inherited), out);
    }
    const auto is = [&](std::string_view name) {
      return Equals(absl::StrCat("$", variable), name);
    };
    const std::string_view outside = own ? "location" : "";
    on_entry_.push_back(SetStep(variable, outside));
    AddWhen(is(""), inherited, out);
    if (own) AddWhen(is(outside), *own, out);
    for (size_t i = 0; i < first_steps_.size(); ++i) {
      const std::optional<Nodes>& edits = location_.branches[i].headers.*kind;
      first_steps_[i].push_back(SetStep(variable, edits ? absl::StrCat(i) : std::string(outside)));
      if (edits) AddWhen(is(absl::StrCat(i)), *edits, out);
    }
  }

  [[nodiscard]] bool AnyBranch(const auto& holds) const {
    return std::ranges::any_of(location_.branches, holds, &Block::Branch::headers);
  }

  static void AddWhen(const model::Node& condition, const Nodes& edits, Nodes& out) {
    for (const model::Node& edit : edits) out.push_back(When({condition}, edit));
  }

  const BlockHeaders& server_;
  Block& location_;
  const bool server_answers_;
  // The steps that go before the location's own, and before those of each branch.
  Nodes on_entry_;
  std::vector<Nodes> first_steps_;
};

}  // namespace

HeaderEdits MergeBlockHeaders(const Block& server, Block& location) {
  return HeaderMerger(server, location).Merge();
}

}  // namespace cuttle::translate::ingress
