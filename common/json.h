#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// The tree for JSON, and for the YAML and TOML that the agent reads. Nodes are plain values that
// own their text. Maps keep their order and are searched from the start, so they are not for large
// tables.
//
//   const Node body = Map({{"user", String(name)}, {"roles", StringList(roles)}});
//   if (body["user"].string() == "ada") Send(Dump(body));
namespace cuttle::json {

struct Node {
  enum class Type : uint8_t { kNull, kBool, kInteger, kFloat, kString, kList, kMap };

  // Lines do not count, and the order of members does.
  bool operator==(const Node& other) const;

  // The member of a map, or a null node, so that lookups chain: `node["metadata"]["name"].text`.
  const Node& operator[](std::string_view name) const;

  // The same, but null for a missing member.
  [[nodiscard]] const Node* Find(std::string_view name) const;

  // The first item of a list whose member `name` has this text, or a null node.
  [[nodiscard]] const Node& Item(std::string_view name, std::string_view value) const;

  // The line of a field such as "spec.rules[0].name", or of its nearest ancestor that exists.
  [[nodiscard]] int LineOf(std::string_view field) const;

  [[nodiscard]] bool is_null() const { return type == Type::kNull; }
  [[nodiscard]] bool is_string() const { return type == Type::kString; }
  [[nodiscard]] bool is_list() const { return type == Type::kList; }
  [[nodiscard]] bool is_map() const { return type == Type::kMap; }
  [[nodiscard]] bool is_true() const { return type == Type::kBool && text == "true"; }
  // Zero unless this is an integer.
  [[nodiscard]] int64_t integer() const;
  // Unset unless this is an integer or a float.
  [[nodiscard]] std::optional<double> number() const;
  // Empty unless this is a string. `text` would let the number 1 pass for "1".
  [[nodiscard]] std::string_view string() const {
    return is_string() ? text : std::string_view("");
  }

  Type type = Type::kNull;
  // From 1, if it was read from a file. For a member of a map, the line of its key.
  int line = 0;
  // Set on the members of a map.
  std::string key;
  // A string's value, "true" or "false", or a number in decimal.
  std::string text;
  // A list's items or a map's members, in the order written.
  std::vector<Node> children;
};

Node Bool(bool value);
Node Integer(int64_t number);
Node String(std::string_view text);
Node List(std::vector<Node> items);

struct Member {
  std::string_view key;
  // So that it can be moved out of an initializer list. Each level would copy all below it.
  mutable Node value;
};
Node Map(std::initializer_list<Member> members);

Node StringList(const auto& strings) {
  Node list{.type = Node::Type::kList};
  for (const auto& text : strings) list.children.push_back(String(text));
  return list;
}

// Of pairs whose keys differ.
Node StringMap(const auto& pairs) {
  Node map{.type = Node::Type::kMap};
  for (const auto& [key, text] : pairs) map.children.emplace_back(String(text)).key = key;
  return map;
}

// Adds or replaces a member. A null `map` becomes a map.
void Set(Node& map, std::string_view key, Node value);

// For strangers' text, such as a token. It refuses more than 32 levels, and a repeated key, which
// two readers might take in two ways. The error quotes nothing of `text`.
absl::StatusOr<Node> Parse(std::string_view text);

// What becomes of a byte that is not part of UTF-8: U+FFFD, or itself, which no parser will accept.
enum class BadByte : uint8_t { kReplace, kKeep };

std::string Dump(const Node& node, BadByte bad_byte = BadByte::kReplace);
void AppendString(std::string_view text, std::string& out, BadByte bad_byte = BadByte::kReplace);

}  // namespace cuttle::json
