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

Node Float(double number) {
  std::array<char, 32> digits{};
  // In plain digits, Parse would take it for an integer and refuse it as too large.
  const std::to_chars_result written =
      std::abs(number) >= 0x1p63
          ? std::to_chars(digits.begin(), digits.end(), number, std::chars_format::scientific)
          : std::to_chars(digits.begin(), digits.end(), number);
  return {.type = Node::Type::kFloat, .text = std::string(digits.data(), written.ptr)};
}

// Sets `fault` if the value is refused.
Node Convert(dom::element element, int depth, const char*& fault) {
  if (depth >= kMaxDepth && (element.is_array() || element.is_object())) {
    fault = "it is nested too deeply";
    return {};
  }
  switch (element.type()) {
    case dom::element_type::ARRAY: {
      const dom::array items = element.get_array().value_unsafe();
      Node list{.type = Node::Type::kList};
      list.children.reserve(items.size());
      for (const dom::element item : items)
        list.children.push_back(Convert(item, depth + 1, fault));
      return list;
    }
    case dom::element_type::OBJECT: {
      const dom::object members = element.get_object().value_unsafe();
      Node map{.type = Node::Type::kMap};
      map.children.reserve(members.size());
      for (const auto [key, value] : members) {
        map.children.emplace_back(Convert(value, depth + 1, fault)).key = key;
      }
      if (HasRepeatedKey(map)) fault = "an object repeats a key";
      return map;
    }
    case dom::element_type::STRING:
      return String(element.get_string().value_unsafe());
    case dom::element_type::BOOL:
      return Bool(element.get_bool().value_unsafe());
    case dom::element_type::INT64:
      return Integer(element.get_int64().value_unsafe());
    case dom::element_type::UINT64:
    case dom::element_type::DOUBLE:
      return Float(element.get_double().value_unsafe());
    default:
      return {};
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
    node = Convert(root, 0, fault);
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
