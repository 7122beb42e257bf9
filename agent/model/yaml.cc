#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <istream>
#include <optional>
#include <streambuf>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/model/document.h"
#include "agent/model/parsers.h"
#include "utf8_validity.h"

namespace cuttle::model {
namespace {

// YAML 1.1's booleans, which kubectl follows.
constexpr std::string_view kTrue[] = {"true", "True", "TRUE", "yes", "Yes", "YES",
                                      "on",   "On",   "ON",   "y",   "Y"};
constexpr std::string_view kFalse[] = {"false", "False", "FALSE", "no", "No", "NO",
                                       "off",   "Off",   "OFF",   "n",  "N"};

std::optional<int64_t> ParseInteger(std::string_view text) {
  const bool negative = absl::ConsumePrefix(&text, "-");
  if (!negative) absl::ConsumePrefix(&text, "+");
  int base = 10;
  if (absl::ConsumePrefix(&text, "0x")) {
    base = 16;
  } else if (absl::ConsumePrefix(&text, "0b")) {
    base = 2;
  } else if (absl::ConsumePrefix(&text, "0o") || text.starts_with('0')) {
    base = 8;
  }
  int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc() || stop != end || value < 0) return std::nullopt;
  return negative ? -value : value;
}

// Gives a scalar without quotes the type that its spelling has.
void Resolve(Node& node) {
  const bool yes = std::ranges::find(kTrue, node.text) != std::end(kTrue);
  if (yes || std::ranges::find(kFalse, node.text) != std::end(kFalse)) {
    node.type = Node::Type::kBool;
    node.text = yes ? "true" : "false";
    return;
  }
  if (node.text.find_first_of("+-.0123456789") != 0) return;
  std::string digits = node.text;
  std::erase(digits, '_');
  if (const std::optional<int64_t> whole = ParseInteger(digits)) {
    node.type = Node::Type::kInteger;
    node.text = absl::StrCat(*whole);
  } else if (double number = 0; digits.find_first_not_of("+-.0123456789eE") == std::string::npos &&
                                absl::SimpleAtod(digits, &number) && std::isfinite(number)) {
    SetNumber(number, node);
  }
}

struct Extent {
  size_t nodes = 0;
  size_t bytes = 0;
  size_t depth = 0;
};

void Measure(const Node& node, size_t depth, Extent& extent) {
  ++extent.nodes;
  extent.bytes += node.key.size() + node.text.size();
  if (!node.children.empty()) extent.depth = std::max(extent.depth, depth + 1);
  for (const Node& child : node.children) Measure(child, depth + 1, extent);
}

// The parser's own words rarely name these. It may notice one a line or two late.
std::string_view LikelyCause(std::string_view error, std::string_view text, int error_line) {
  if (absl::StrContains(error, "anchor") || absl::StrContains(error, "alias")) {
    return ". A value that begins with '*' or '&' needs quotes";
  }
  if (absl::StrContains(error, "escape")) return ". Put text with a backslash in single quotes";
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (++number > error_line) break;
    if (number + 2 < error_line) continue;
    const std::string_view content = absl::StripLeadingAsciiWhitespace(line);
    if (content.empty() || content.starts_with('#')) continue;
    if (line.find('\t') < line.size() - content.size()) return ". Indent with spaces, not tabs";
    if (absl::StrContains(line, "\u00A0")) return ". Replace the no-break space with a plain one";
    if (content.starts_with("```")) return ". Remove the Markdown fence";
    if (content.starts_with("//")) return ". A comment begins with #, and JSON has none";
  }
  return "";
}

// yaml-cpp reports nothing of a list or map in brackets that could be a key until it has scanned
// all of it, and holds some 300 bytes for each token meanwhile. So no other limit can stop a file
// of brackets before memory runs out. This input ends when the parser has read too far ahead.
class BoundedInput final : public std::streambuf {
 public:
  // Every token has one of kMarks, or is next to one.
  static constexpr size_t kMaxMarks = 1'000'000;
  static constexpr std::string_view kMarks = "[]{},:?&*!#'\"";

  explicit BoundedInput(std::string text) : text_(std::move(text)) {}

  // The parser has reported a node.
  void CatchUp(int line) {
    if (cut()) return;
    marks_ = 0;
    line_ = line;
  }

  [[nodiscard]] bool cut() const { return marks_ > kMaxMarks; }

  [[nodiscard]] absl::Status Error() const {
    return ErrorAt(line_, absl::StrCat("a value on or after this line is over the limit of ",
                                       kMaxMarks, " brackets, commas and other marks. Split it"));
  }

 private:
  int_type underflow() override {
    const std::string_view next = std::string_view(text_).substr(given_, 4096);
    marks_ += std::ranges::count_if(next, [](char c) { return absl::StrContains(kMarks, c); });
    if (next.empty() || cut()) return traits_type::eof();
    char* const begin = &text_[given_];
    setg(begin, begin, begin + next.size());
    given_ += next.size();
    return traits_type::to_int_type(*begin);
  }

  std::string text_;
  size_t given_ = 0;
  size_t marks_ = 0;
  int line_ = 1;
};

// An exception is the only way to stop yaml-cpp from one of its callbacks.
struct Refusal {
  absl::Status status;
};

void Require(absl::Status status) {
  if (!status.ok()) throw Refusal{std::move(status)};
}

// Builds trees from the parser's events. Unlike YAML::Node, it can count what aliases expand to.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(BoundedInput& input) : input_(input) {}

  std::vector<LenientDocument> TakeDocuments() { return std::move(documents_); }

  // Of the document that is being read.
  [[nodiscard]] const absl::Status& flaw() const { return flaw_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma or bracket the parser yields empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      Require(ErrorAt(mark.line + 1, "invalid YAML: unexpected text"));
    }
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Add(Node{.line = mark.line + 1}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node{.type = Node::Type::kString, .line = mark.line + 1, .text = value};
    if (tag == "?" || tag.ends_with(":int") || tag.ends_with(":float") || tag.ends_with(":bool")) {
      // YAML takes it for text, so a line that it indents would be a key of the map above.
      if (value.starts_with("\u00A0")) {
        Require(ErrorAt(node.line, "replace the no-break space with a plain one"));
      }
      if (!AwaitsKey()) Resolve(node);
    } else if (tag != "!" && !tag.ends_with(":str")) {
      flaw_.Update(
          ErrorAt(node.line, "tags are not supported. A value that begins with '!' needs quotes"));
    } else if (!utf8_range::IsStructurallyValid(value)) {
      flaw_.Update(ErrorAt(node.line, "write this escape as \\u and four hexadecimal digits"));
    }
    Add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const int line = mark.line + 1;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Require(ErrorAt(line, "this alias is inside its own anchor"));
    Node copy = Copy(found->second, line);
    copy.line = line;
    Add(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Node::Type::kList, mark, anchor);
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Node::Type::kMap, mark, anchor);
  }
  void OnMapEnd() override { Close(); }

 private:
  struct Frame {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    // Of the member whose value comes next.
    std::optional<Node> key;
    // What "<<" brought in, the strongest first.
    std::vector<Node> merged;
  };

  [[nodiscard]] bool AwaitsKey() const {
    return !open_.empty() && open_.back().node.type == Node::Type::kMap && !open_.back().key;
  }

  Node Copy(const Node& node, int line) {
    copied_.depth = 0;
    Measure(node, 0, copied_);
    if (copied_.nodes > kMaxAliasNodes || copied_.bytes > kMaxFileBytes) {
      Require(ErrorAt(line, absl::StrCat("aliases expand past the limit of ", kMaxAliasNodes,
                                         " nodes or ", kMaxFileBytes >> 20, " MiB")));
    }
    if (open_.size() + copied_.depth > kMaxNesting) Require(TooDeep(line));
    return node;
  }

  void Open(Node::Type type, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == kMaxNesting) Require(TooDeep(mark.line + 1));
    open_.push_back({.node = {.type = type, .line = mark.line + 1}, .anchor = anchor});
  }

  void Close() {
    Frame frame = std::move(open_.back());
    open_.pop_back();
    if (frame.node.type == Node::Type::kMap && flaw_.ok()) flaw_ = CheckKeysDiffer(frame.node);
    if (!frame.merged.empty()) {
      absl::flat_hash_set<std::string> keys;
      for (const Node& member : frame.node.children) keys.insert(member.key);
      for (Node& member : frame.merged) {
        if (keys.insert(member.key).second) frame.node.children.push_back(std::move(member));
      }
    }
    Add(std::move(frame.node), frame.anchor);
  }

  static void Merge(Node map, int line, Frame& frame) {
    if (map.type != Node::Type::kMap) Require(ErrorAt(line, "<< takes a map or a list of maps"));
    std::ranges::move(map.children, std::back_inserter(frame.merged));
  }

  void Add(Node node, YAML::anchor_t anchor) {
    input_.CatchUp(node.line);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = Copy(node, node.line);
    if (!AwaitsKey() && ++values_ > kMaxFileValues) Require(TooManyValues(node.line));
    if (open_.empty()) {
      if (!node.is_null()) documents_.push_back({std::move(node), std::exchange(flaw_, {})});
      return;
    }
    Frame& frame = open_.back();
    if (AwaitsKey()) {
      if (node.type == Node::Type::kMap || node.type == Node::Type::kList) {
        flaw_.Update(
            ErrorAt(node.line, "a key must be text. Is this a template that was not filled?"));
      }
      frame.key = std::move(node);
      return;
    }
    if (frame.key) {
      node.key = std::move(frame.key->text);
      node.line = frame.key->line;
      frame.key.reset();
    }
    const int line = node.line;
    if (node.key != "<<") {
      frame.node.children.push_back(std::move(node));
    } else if (node.type == Node::Type::kList) {
      for (Node& item : node.children) Merge(std::move(item), line, frame);
    } else {
      Merge(std::move(node), line, frame);
    }
  }

  BoundedInput& input_;
  std::vector<LenientDocument> documents_;
  absl::Status flaw_;
  std::vector<Frame> open_;
  absl::flat_hash_map<YAML::anchor_t, Node> anchors_;
  Extent copied_;
  size_t values_ = 0;
  int document_start_ = -1;
};

}  // namespace

absl::StatusOr<std::vector<LenientDocument>> ParseYamlStream(const std::string& text) {
  // yaml-cpp lets a quote that is never closed swallow the rest of the file, but not an end marker.
  BoundedInput input(absl::StrCat(text, text.ends_with('\n') ? "" : "\n", "...\n"));
  std::istream stream(&input);
  TreeBuilder builder(input);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const YAML::Exception& error) {
    if (input.cut()) return input.Error();
    // It comes first in the file, and is often the cause.
    if (!builder.flaw().ok()) return builder.flaw();
    const int lines = static_cast<int>(std::ranges::count(text, '\n')) + !text.ends_with('\n');
    const int line = std::clamp(error.mark.line + 1, 1, lines);
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR) {
      return ErrorAt(line, "invalid YAML: a quote on or above this line is not closed");
    }
    // After a colon the parser quotes its input, which may be a secret that lacks its quotes.
    const std::string what = error.msg.substr(0, error.msg.find(": "));
    return ErrorAt(line, absl::StrCat("invalid YAML: ", what, LikelyCause(what, text, line)));
  }
  if (input.cut()) return input.Error();
  return builder.TakeDocuments();
}

}  // namespace cuttle::model
