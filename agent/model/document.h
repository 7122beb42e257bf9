#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// YAML and JSON as one tree with line numbers. Nodes are plain values that own their text, and any
// thread may parse.
namespace cuttle::model {

inline constexpr size_t kMaxFileBytes = size_t{64} << 20;
inline constexpr size_t kMaxNesting = 100;
// A node takes about 100 bytes, and may be written in two.
inline constexpr size_t kMaxFileValues = 4'000'000;
inline constexpr size_t kMaxAliasNodes = 1'000'000;

struct Node {
  enum class Type : uint8_t { kNull, kBool, kInteger, kFloat, kString, kList, kMap };

  // Lines do not count, and the order of members does.
  bool operator==(const Node& other) const;

  // The member of a map, or a null node, so that lookups chain: `node["metadata"]["name"].text`.
  const Node& operator[](std::string_view name) const;

  // The same, but null for a missing member.
  [[nodiscard]] const Node* Find(std::string_view name) const;

  // The line of a field such as "spec.rules[0].name", or of its nearest ancestor that exists.
  [[nodiscard]] int LineOf(std::string_view field) const;

  [[nodiscard]] bool is_null() const { return type == Type::kNull; }
  [[nodiscard]] bool is_true() const { return type == Type::kBool && text == "true"; }
  // Zero unless this is an integer.
  [[nodiscard]] int64_t integer() const;

  Type type = Type::kNull;
  // From 1. For a member of a map, the line of its key.
  int line = 0;
  // Set on the members of a map.
  std::string key;
  // A string's value, "true" or "false", or a number in decimal.
  std::string text;
  // A list's items or a map's members, in the order written.
  std::vector<Node> children;
};

// Parses a file as people save it: YAML or JSON, through DecodeText, with any number of documents.
// Empty ones are dropped, aliases and merge keys are expanded, and a repeated key is an error.
// Scalars are typed as kubectl types them. An error reads "LINE: what", to follow "FILE:".
absl::StatusOr<std::vector<Node>> ParseDocuments(std::string_view text);

// Parses one JSON value from the API server, leaving out `metadata.managedFields` and what lies
// well past kMaxNesting.
absl::StatusOr<Node> ParseJson(std::string_view text);

}  // namespace cuttle::model
