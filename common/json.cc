#include "common/json.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "utf8_validity.h"

namespace cuttle::json {
namespace {

const Node& Null() {
  static const Node* const kNull = new Node;
  return *kNull;
}

void Append(const Node& node, BadByte bad_byte, std::string& out) {
  if (node.is_null()) {
    out += "null";
  } else if (node.is_string()) {
    AppendString(node.text, out, bad_byte);
  } else if (!node.is_map() && !node.is_list()) {
    out += node.text;
  } else {
    out += node.is_map() ? '{' : '[';
    for (const Node& child : node.children) {
      if (&child != node.children.data()) out += ',';
      if (node.is_map()) {
        AppendString(child.key, out, bad_byte);
        out += ':';
      }
      Append(child, bad_byte, out);
    }
    out += node.is_map() ? '}' : ']';
  }
}

}  // namespace

bool Node::operator==(const Node& other) const {
  return type == other.type && key == other.key && text == other.text && children == other.children;
}

const Node* Node::Find(std::string_view name) const {
  if (type != Type::kMap) return nullptr;
  const auto found = std::ranges::find(children, name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

const Node& Node::operator[](std::string_view name) const {
  const Node* found = Find(name);
  return found != nullptr ? *found : Null();
}

const Node& Node::Item(std::string_view name, std::string_view value) const {
  const auto found =
      std::ranges::find_if(children, [&](const Node& item) { return item[name].text == value; });
  return found != children.end() ? *found : Null();
}

int Node::LineOf(std::string_view field) const {
  const Node* node = this;
  for (const std::string_view step : absl::StrSplit(field, absl::ByAnyChar(".[]"))) {
    if (step.empty()) continue;
    const Node* next = node->Find(step);
    if (size_t index = 0; node->type == Type::kList && absl::SimpleAtoi(step, &index) &&
                          index < node->children.size()) {
      next = &node->children[index];
    }
    if (next == nullptr) break;
    node = next;
  }
  return node->line;
}

int64_t Node::integer() const {
  int64_t value = 0;
  return type == Type::kInteger && absl::SimpleAtoi(text, &value) ? value : 0;
}

std::optional<double> Node::number() const {
  double value = 0;
  const bool numeric = type == Type::kInteger || type == Type::kFloat;
  return numeric && absl::SimpleAtod(text, &value) ? std::optional(value) : std::nullopt;
}

Node Bool(bool value) { return {.type = Node::Type::kBool, .text = value ? "true" : "false"}; }

Node String(std::string_view text) {
  return {.type = Node::Type::kString, .text = std::string(text)};
}

Node Integer(int64_t number) {
  return {.type = Node::Type::kInteger, .text = absl::StrCat(number)};
}

Node List(std::vector<Node> items) {
  return {.type = Node::Type::kList, .children = std::move(items)};
}

Node Map(std::initializer_list<Member> members) {
  Node map{.type = Node::Type::kMap};
  map.children.reserve(members.size());
  for (const Member& member : members) Set(map, member.key, std::move(member.value));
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

std::string Dump(const Node& node, BadByte bad_byte) {
  std::string out;
  Append(node, bad_byte, out);
  return out;
}

void AppendString(std::string_view text, std::string& out, BadByte bad_byte) {
  out += '"';
  while (true) {
    const size_t valid =
        bad_byte == BadByte::kKeep ? text.size() : utf8_range::SpanStructurallyValid(text);
    for (const char c : text.substr(0, valid)) {
      if (static_cast<unsigned char>(c) < 0x20) {
        absl::StrAppendFormat(&out, "\\u%04x", c);
        continue;
      }
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
    if (valid == text.size()) break;
    out += "\\ufffd";
    text.remove_prefix(valid + 1);
  }
  out += '"';
}

}  // namespace cuttle::json
