#include "agent/operator/render/document.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace cuttle::lifecycle {
namespace {

void Assign(Node& target, Node value) {
  value.key = std::move(target.key);
  target = std::move(value);
}

void PatchList(Node& target, const Node& patch) {
  for (const Node& item : patch.children) {
    const auto old = std::ranges::find_if(
        target.children, [&](const Node& other) { return SameItem(target.key, item, other); });
    Patch(old != target.children.end() ? *old : target.children.emplace_back(), item);
  }
}

// Text is quoted unless it reads back as itself.
std::string Scalar(const Node& node) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-./_", c);
  };
  if (node.type == Node::Type::kString && !node.text.empty() && node.text.front() != '-' &&
      std::ranges::all_of(node.text, is_plain)) {
    const auto read = model::ParseDocuments("- " + node.text);
    if (read.ok() && read->front().children.front().type == Node::Type::kString) return node.text;
  }
  return model::ToJson(node);
}

// The first line's indentation has been written.
void Print(const Node& node, size_t indent, std::string& out) {
  if (node.children.empty()) return absl::StrAppend(&out, Scalar(node), "\n");
  for (const Node& child : node.children) {
    if (&child != node.children.data()) out.append(indent, ' ');
    if (node.type == Node::Type::kList) {
      out += "- ";
    } else {
      absl::StrAppend(&out, Scalar(String(child.key)), ":",
                      child.children.empty() ? " " : "\n" + std::string(indent + 2, ' '));
    }
    Print(child, indent + 2, out);
  }
}

}  // namespace

Node Yaml(std::string_view literal) { return model::ParseDocuments(literal).value().front(); }

Node& At(Node& root, Path path) {
  Node* node = &root;
  for (const std::string_view key : path) {
    if (node->Find(key) == nullptr) model::Set(*node, key, Node());
    node = &*std::ranges::find(node->children, key, &Node::key);
  }
  return *node;
}

void Put(Node& root, Path path, Node value) {
  if (!value.is_null()) Assign(At(root, path), std::move(value));
}

void Append(Node& root, Path path, Node value) {
  if (value.is_null()) return;
  Node& list = At(root, path);
  list.type = Node::Type::kList;
  value.key.clear();
  list.children.push_back(std::move(value));
}

void Erase(Node& map, std::string_view key) {
  std::erase_if(map.children, [key](const Node& member) { return member.key == key; });
}

std::span<const std::string_view> MergeKeys(std::string_view list) {
  static constexpr std::string_view kName[] = {"name"};
  static constexpr std::string_view kMount[] = {"mountPath"};
  static constexpr std::string_view kPort[] = {"port", "containerPort", "protocol"};
  if (list == "ports") return kPort;
  if (list == "volumeMounts") return kMount;
  if (list == "containers" || list == "initContainers" || list == "volumes" || list == "env" ||
      list == "imagePullSecrets") {
    return kName;
  }
  return {};
}

bool SameItem(std::string_view list, const Node& a, const Node& b) {
  return std::ranges::all_of(MergeKeys(list), [&](std::string_view key) {
    const auto value = [key](const Node& item) -> std::string_view {
      return key == "protocol" && item[key].is_null() ? std::string_view("TCP") : item[key].text;
    };
    return value(a) == value(b);
  });
}

void Patch(Node& target, const Node& patch) {
  if (patch.type == Node::Type::kMap) {
    if (target.type != Node::Type::kMap) Assign(target, Map({}));
    for (const Node& member : patch.children) {
      if (member.is_null()) {
        Erase(target, member.key);
      } else {
        Patch(At(target, {member.key}), member);
      }
    }
  } else if (patch.type == Node::Type::kList && target.type == Node::Type::kList &&
             !MergeKeys(target.key).empty()) {
    PatchList(target, patch);
  } else if (!patch.is_null()) {
    Assign(target, patch);
  }
}

bool Contains(const Node& whole, const Node& part) {
  if (!part.is_map() && !part.is_list()) return whole.type == part.type && whole.text == part.text;
  return std::ranges::all_of(part.children, [&](const Node& child) {
    if (part.type == Node::Type::kMap) return Contains(whole[child.key], child);
    return std::ranges::any_of(whole.children,
                               [&](const Node& item) { return Contains(item, child); });
  });
}

std::string ToYaml(const Node& node) {
  std::string out;
  Print(node, 0, out);
  return out;
}

}  // namespace cuttle::lifecycle
