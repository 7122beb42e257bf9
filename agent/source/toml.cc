#include "agent/source/toml.h"

#include <algorithm>
#include <sstream>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#define TOML_ENABLE_FORMATTERS 0
#define TOML_EXCEPTIONS 0
#include "toml++/toml.h"

namespace cuttle::source {
namespace {

using model::Node;

// The library limits the nesting of values, but recurses once for each part of a dotted key.
constexpr size_t kMaxDotsInLine = 2000;
// It cannot be stopped while it parses, and every value or table has one of these beside it.
constexpr std::string_view kMarks = "[{,=.";
constexpr size_t kMaxMarks = 1'000'000;

template <typename T>
std::string Spelling(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

Node Convert(const toml::node& from) {
  Node node{.type = Node::Type::kString, .line = static_cast<int>(from.source().begin.line)};
  if (const toml::table* table = from.as_table()) {
    node.type = Node::Type::kMap;
    for (const auto& [key, value] : *table) {
      Node& member = node.children.emplace_back(Convert(value));
      member.key = key.str();
      member.line = static_cast<int>(key.source().begin.line);
    }
    std::ranges::stable_sort(node.children, {}, &Node::line);
  } else if (const toml::array* array = from.as_array()) {
    node.type = Node::Type::kList;
    for (const toml::node& item : *array) node.children.push_back(Convert(item));
  } else if (const auto* string = from.as_string()) {
    node.text = string->get();
  } else if (const auto* boolean = from.as_boolean()) {
    node.type = Node::Type::kBool;
    node.text = boolean->get() ? "true" : "false";
  } else if (const auto* integer = from.as_integer()) {
    node.type = Node::Type::kInteger;
    node.text = absl::StrCat(integer->get());
  } else if (const auto* number = from.as_floating_point()) {
    node.type = Node::Type::kFloat;
    node.text = absl::StrCat(absl::HighPrecision(number->get()));
  } else if (const auto* date = from.as_date()) {
    node.text = Spelling(date->get());
  } else if (const auto* time = from.as_time()) {
    node.text = Spelling(time->get());
  } else if (const auto* moment = from.as_date_time()) {
    node.text = Spelling(moment->get());
  }
  return node;
}

}  // namespace

absl::StatusOr<Node> ParseToml(std::string_view text) {
  int number = 0;
  size_t marks = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (static_cast<size_t>(std::ranges::count(line, '.')) > kMaxDotsInLine) {
      return absl::InvalidArgumentError(
          absl::StrCat(number, ": this line has more than ", kMaxDotsInLine, " dots. Split it"));
    }
    marks += std::ranges::count_if(line, [](char c) { return absl::StrContains(kMarks, c); });
    if (marks > kMaxMarks) {
      return absl::InvalidArgumentError(
          absl::StrCat(number, ": the file is over the limit of ", kMaxMarks,
                       " brackets, commas, dots and equals signs. Split it into several"));
    }
  }
  const toml::parse_result result = toml::parse(text);
  if (result) return Convert(result.table());
  return absl::InvalidArgumentError(absl::StrCat(result.error().source().begin.line,
                                                 ": invalid TOML: ", result.error().description()));
}

}  // namespace cuttle::source
