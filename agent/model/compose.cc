#include "agent/model/compose.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace cuttle::model {
namespace {

bool IsNothing(const Node& node) {
  return node.is_null() || (node.type == Node::Type::kList && node.children.empty());
}

}  // namespace

Node Time(std::chrono::milliseconds duration) {
  return String(absl::StrCat(duration.count(), "ms"));
}

std::chrono::milliseconds DurationOf(const Node& node) {
  absl::Duration time;
  return absl::ToChronoMilliseconds(absl::ParseDuration(node.text, &time) ? time
                                                                          : absl::Duration());
}

std::string ToJson(const Node& node) { return json::Dump(node, json::BadByte::kKeep); }

bool Equivalent(const Node& a, const Node& b) {
  if (IsNothing(a) || IsNothing(b)) return IsNothing(a) && IsNothing(b);
  if (a.type != b.type || a.text != b.text) return false;
  if (a.type != Node::Type::kMap) return std::ranges::equal(a.children, b.children, Equivalent);
  return std::ranges::all_of(a.children, [&b](const Node& m) { return Equivalent(m, b[m.key]); }) &&
         std::ranges::all_of(
             b.children, [&a](const Node& m) { return IsNothing(m) || a.Find(m.key) != nullptr; });
}

}  // namespace cuttle::model
