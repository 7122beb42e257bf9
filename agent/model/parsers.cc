#include "agent/model/parsers.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace cuttle::model {

absl::Status ErrorAt(int line, std::string_view message) {
  return absl::InvalidArgumentError(absl::StrCat(line, ": ", message));
}

absl::Status TooDeep(int line) {
  return ErrorAt(line, absl::StrCat("nesting is over the limit of ", kMaxNesting, " levels"));
}

absl::Status TooManyValues(int line) {
  return ErrorAt(line, absl::StrCat("the file is over the limit of ", kMaxFileValues,
                                    " values. Split it into several"));
}

absl::Status CheckKeysDiffer(const Node& map) {
  if (map.children.size() < 2) return absl::OkStatus();
  absl::flat_hash_map<std::string_view, int> lines(map.children.size());
  for (const Node& member : map.children) {
    if (const auto [first, added] = lines.emplace(member.key, member.line); !added) {
      return ErrorAt(member.line, absl::StrCat("the key \"", member.key, "\" is already on line ",
                                               first->second, ". Remove one of them"));
    }
  }
  return absl::OkStatus();
}

void SetNumber(double value, Node& node) {
  const bool whole = std::trunc(value) == value && std::abs(value) < 1e15;
  node.type = whole ? Node::Type::kInteger : Node::Type::kFloat;
  node.text =
      whole ? absl::StrCat(static_cast<int64_t>(value)) : absl::StrCat(absl::HighPrecision(value));
}

}  // namespace cuttle::model
