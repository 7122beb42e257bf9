#include "agent/model/document.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/model/parsers.h"

namespace cuttle::model {
namespace {

void AppendUtf8(char32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const int tail = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  out += static_cast<char>((0xFF80 >> tail) | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

// Half a surrogate pair comes out as invalid UTF-8, which the caller reports with its line.
std::string FromUtf16(std::string_view text, bool big_endian) {
  const auto unit = [&](size_t at) {
    const char32_t first = static_cast<unsigned char>(text[at]);
    const char32_t second = static_cast<unsigned char>(text[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string out;
  for (size_t at = 0; at + 1 < text.size(); at += 2) {
    char32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < text.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    AppendUtf8(code, out);
  }
  if (text.size() % 2 != 0) out += '\xFF';
  return out;
}

// UTF-8 with "\n" line ends and no byte order marks.
std::string Normalize(std::string_view text) {
  std::string converted;
  if (text.size() >= 2) {
    const bool big_endian = text.starts_with("\xFE\xFF") || text[0] == '\0';
    if (big_endian || text.starts_with("\xFF\xFE") || text[1] == '\0') {
      converted = FromUtf16(text, big_endian);
      text = converted;
    }
  }
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  std::string out = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  // Files that were joined with `cat` keep a mark each.
  absl::StrReplaceAll({{"\n\xEF\xBB\xBF", "\n"}}, &out);
  return out;
}

absl::Status CheckCharacters(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (!IsUtf8(line)) return ErrorAt(number, "this is not UTF-8 or UTF-16. Save it as UTF-8");
    if (std::ranges::any_of(line, is_control)) {
      return ErrorAt(number, "control characters are not allowed. Is this a text file?");
    }
  }
  return absl::OkStatus();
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

absl::StatusOr<std::string> DecodeText(std::string_view text) {
  if (text.size() > kMaxFileBytes) {
    return ErrorAt(1, absl::StrCat("the file is over the limit of ", kMaxFileBytes >> 20,
                                   " MiB. Split it into several"));
  }
  std::string clean = Normalize(text);
  if (absl::Status status = CheckCharacters(clean); !status.ok()) return status;
  return clean;
}

absl::StatusOr<std::vector<Node>> ParseDocuments(std::string_view text) {
  const absl::StatusOr<std::string> decoded = DecodeText(text);
  if (!decoded.ok()) return decoded.status();
  const std::string& clean = *decoded;

  const std::string_view start = absl::StripLeadingAsciiWhitespace(clean);
  if (!start.starts_with('{') && !start.starts_with('[')) return ParseYamlStream(clean);

  // YAML's flow style opens the same way, and only it leaves a first key without quotes.
  absl::StatusOr<std::vector<Node>> json = ParseJsonStream(clean);
  if (json.ok()) return json;
  absl::StatusOr<std::vector<Node>> yaml = ParseYamlStream(clean);
  const size_t first = start.find_first_not_of("{[ \t\n");
  const bool looks_like_json = first == std::string_view::npos || start[first] == '"';
  return yaml.ok() || !looks_like_json ? std::move(yaml) : std::move(json);
}

}  // namespace cuttle::model
