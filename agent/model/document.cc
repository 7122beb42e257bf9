#include "agent/model/document.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/model/parsers.h"
#include "common/text.h"

namespace cuttle::model {

bool Node::operator==(const Node& other) const {
  return type == other.type && key == other.key && text == other.text && children == other.children;
}

const Node* Node::Find(std::string_view name) const {
  if (type != Type::kMap) return nullptr;
  const auto found = std::ranges::find(children, name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

const Node& Node::operator[](std::string_view name) const {
  static const Node* const kNull = new Node;
  const Node* found = Find(name);
  return found != nullptr ? *found : *kNull;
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

absl::StatusOr<std::vector<LenientDocument>> ParseLeniently(std::string_view text) {
  if (text.size() > kMaxFileBytes) {
    return ErrorAt(1, absl::StrCat("the file is over the limit of ", kMaxFileBytes >> 20,
                                   " MiB. Split it into several"));
  }
  const absl::StatusOr<std::string> decoded = DecodeText(text);
  if (!decoded.ok()) return decoded.status();
  const std::string& clean = *decoded;

  const std::string_view start = absl::StripLeadingAsciiWhitespace(clean);
  if (!start.starts_with('{') && !start.starts_with('[')) return ParseYamlStream(clean);

  // YAML's flow style opens the same way, and only it leaves a first key without quotes.
  absl::StatusOr<std::vector<LenientDocument>> json = ParseJsonStream(clean);
  if (json.ok()) return json;
  absl::StatusOr<std::vector<LenientDocument>> yaml = ParseYamlStream(clean);
  const size_t first = start.find_first_not_of("{[ \t\n");
  const bool looks_like_json = first == std::string_view::npos || start[first] == '"';
  return yaml.ok() || !looks_like_json ? std::move(yaml) : std::move(json);
}

absl::StatusOr<std::vector<Node>> ParseDocuments(std::string_view text) {
  absl::StatusOr<std::vector<LenientDocument>> parsed = ParseLeniently(text);
  if (!parsed.ok()) return parsed.status();
  std::vector<Node> documents;
  documents.reserve(parsed->size());
  for (auto& [root, flaw] : *parsed) {
    if (!flaw.ok()) return flaw;
    documents.push_back(std::move(root));
  }
  return documents;
}

}  // namespace cuttle::model
