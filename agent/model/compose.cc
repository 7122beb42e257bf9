#include "agent/model/compose.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace cuttle::model {
namespace {

void AppendString(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20) {
      absl::StrAppendFormat(&out, "\\u%04x", c);
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

void Append(const Node& node, std::string& out) {
  const bool is_map = node.type == Node::Type::kMap;
  if (node.is_null()) {
    out += "null";
  } else if (node.type == Node::Type::kString) {
    AppendString(node.text, out);
  } else if (!is_map && node.type != Node::Type::kList) {
    out += node.text;
  } else {
    out += is_map ? '{' : '[';
    for (const Node& child : node.children) {
      if (&child != node.children.data()) out += ',';
      if (is_map) {
        AppendString(child.key, out);
        out += ':';
      }
      Append(child, out);
    }
    out += is_map ? '}' : ']';
  }
}

bool IsNothing(const Node& node) {
  return node.is_null() || (node.type == Node::Type::kList && node.children.empty());
}

}  // namespace

Node String(std::string_view text) {
  return {.type = Node::Type::kString, .text = std::string(text)};
}

Node Integer(int64_t number) {
  return {.type = Node::Type::kInteger, .text = absl::StrCat(number)};
}

Node List(std::vector<Node> items) {
  return {.type = Node::Type::kList, .children = std::move(items)};
}

Node Map(std::initializer_list<std::pair<std::string_view, Node>> members) {
  Node map{.type = Node::Type::kMap};
  for (const auto& [key, value] : members) Set(map, key, value);
  return map;
}

void Set(Node& map, std::string_view key, Node value) {
  map.type = Node::Type::kMap;
  value.key = key;
  if (const auto old = std::ranges::find(map.children, key, &Node::key);
      old != map.children.end()) {
    *old = std::move(value);
  } else {
    map.children.push_back(std::move(value));
  }
}

std::string ToJson(const Node& node) {
  std::string out;
  Append(node, out);
  return out;
}

bool Equivalent(const Node& a, const Node& b) {
  if (IsNothing(a) || IsNothing(b)) return IsNothing(a) && IsNothing(b);
  if (a.type != b.type || a.text != b.text) return false;
  if (a.type != Node::Type::kMap) return std::ranges::equal(a.children, b.children, Equivalent);
  return std::ranges::all_of(a.children, [&b](const Node& m) { return Equivalent(m, b[m.key]); }) &&
         std::ranges::all_of(
             b.children, [&a](const Node& m) { return IsNothing(m) || a.Find(m.key) != nullptr; });
}

}  // namespace cuttle::model
