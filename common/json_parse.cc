#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "common/json.h"

namespace cuttle::json {
namespace {

namespace dom = simdjson::dom;

constexpr int kMaxDepth = 32;
// A parser keeps buffers for the longest text that it has seen, so only short ones share one.
constexpr size_t kMaxSharedParserBytes = 16 << 10;

bool HasRepeatedKey(const Node& map) {
  absl::InlinedVector<std::string_view, 32> keys;
  for (const Node& member : map.children) keys.emplace_back(member.key);
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end();
}

std::string FloatText(double number) {
  std::array<char, 32> digits{};
  // In plain digits, Parse would take it for an integer and refuse it as too large.
  const std::to_chars_result written =
      std::abs(number) >= 0x1p63
          ? std::to_chars(digits.begin(), digits.end(), number, std::chars_format::scientific)
          : std::to_chars(digits.begin(), digits.end(), number);
  return {digits.data(), written.ptr};
}

// Fills `node` in place, as moving each one costs a third more. Sets `fault` if it is refused.
void Convert(dom::element element, int depth, Node& node, const char*& fault) {
  if (element.is_string()) {
    node.type = Node::Type::kString;
    node.text.append(element.get_string().value_unsafe());
  } else if (element.is_int64()) {
    node.type = Node::Type::kInteger;
    node.text.append(absl::AlphaNum(element.get_int64().value_unsafe()).Piece());
  } else if (element.is_number()) {
    node.type = Node::Type::kFloat;
    node.text = FloatText(element.get_double().value_unsafe());
  } else if (element.is_bool()) {
    node.type = Node::Type::kBool;
    node.text.append(element.get_bool().value_unsafe() ? "true" : "false");
  } else if (!element.is_null() && depth >= kMaxDepth) {
    fault = "it is nested too deeply";
  } else if (dom::array items; element.get(items) == simdjson::SUCCESS) {
    node.type = Node::Type::kList;
    node.children.reserve(items.size());
    for (const dom::element item : items)
      Convert(item, depth + 1, node.children.emplace_back(), fault);
  } else if (dom::object members; element.get(members) == simdjson::SUCCESS) {
    node.type = Node::Type::kMap;
    node.children.reserve(members.size());
    for (const auto [key, value] : members) {
      Node& member = node.children.emplace_back();
      member.key.append(key);
      Convert(value, depth + 1, member, fault);
    }
    if (HasRepeatedKey(node)) fault = "an object repeats a key";
  }
}

absl::StatusOr<Node> ParseWith(dom::parser& parser, std::string_view text) {
  dom::element root;
  const char* fault = nullptr;
  Node node;
  if (text.empty()) {
    fault = "it is empty";
  } else if (const auto error = parser.parse(text.data(), text.size()).get(root)) {
    fault = simdjson::error_message(error);
  } else {
    Convert(root, 0, node, fault);
  }
  if (fault != nullptr) return absl::InvalidArgumentError(absl::StrCat("not valid JSON: ", fault));
  return node;
}

}  // namespace

absl::StatusOr<Node> Parse(std::string_view text) {
  if (text.size() <= kMaxSharedParserBytes) {
    thread_local dom::parser shared;
    return ParseWith(shared, text);
  }
  dom::parser own;
  return ParseWith(own, text);
}

}  // namespace cuttle::json
