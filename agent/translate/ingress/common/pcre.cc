#include "agent/translate/ingress/common/pcre.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "agent/translate/ingress/common/pcre_syntax.h"

namespace cuttle::translate::ingress {
namespace pcre {
namespace {

constexpr int kMaxLookarounds = 15;
// No proxy would take more.
constexpr int64_t kMaxExpandedSize = 5000;

bool IsLookaround(const Node& node) {
  return node.kind == Node::Kind::kLookahead || node.kind == Node::Kind::kLookbehind;
}

int CountWhere(const Node& node, const auto& holds) {
  int count = holds(node) ? 1 : 0;
  for (const Node& child : node.children) count += CountWhere(child, holds);
  return count;
}

// With its repeats written out, as RE2 compiles them. It stops counting past the limit.
int64_t ExpandedSize(const Node& node) {
  int64_t size = node.kind == Node::Kind::kByte ? 1 : 0;
  for (const Node& child : node.children) size += ExpandedSize(child);
  if (node.kind == Node::Kind::kRepeat)
    size = std::max<int64_t>(size, 1) * std::max({node.min, node.max, 1});
  return std::min(size, kMaxExpandedSize + 1);
}

// RE2 limits the product of the counts of repeats within each other.
int NestedCount(const Node& node) {
  int count = 1;
  for (const Node& child : node.children) count = std::max(count, NestedCount(child));
  if (node.kind == Node::Kind::kRepeat) count *= std::max({node.min, node.max, 1});
  return std::min(count, kMaxCount + 1);
}

int CountGroups(const Node& root) {
  return CountWhere(root, [](const Node& node) { return node.kind == Node::Kind::kCapture; });
}

// The bytes that can be next where a node matches. The end of the text is none of them.
struct Lead {
  ByteSet bytes;
  // It can match nothing, whatever is next.
  bool optional = false;

  [[nodiscard]] ByteSet Before(const ByteSet& follow) const {
    return optional ? bytes | follow : bytes;
  }
};

Lead LeadOf(const Node& node) {
  using enum Node::Kind;
  if (node.kind == kByte || node.kind == kEnd) return {node.bytes};
  if (node.kind == kStart || node.kind == kBoundary || IsLookaround(node)) return {~ByteSet()};
  Lead lead{.optional = node.kind != kAlternatives};
  for (const Node& child : node.children) {
    const Lead next = LeadOf(child);
    lead.bytes |= next.bytes;
    if (node.kind == kAlternatives) {
      lead.optional |= next.optional;
    } else if (!next.optional) {
      lead.optional = node.kind == kRepeat && node.min == 0;
      break;
    }
  }
  return lead;
}

// Visits each child with the bytes that can follow it, until `visit` returns false.
bool AllChildren(const Node& node, ByteSet follow, const auto& visit) {
  for (const Node& child : std::views::reverse(node.children)) {
    if (node.kind == Node::Kind::kRepeat && node.max != 1) follow |= LeadOf(child).bytes;
    if (!visit(child, follow)) return false;
    if (node.kind == Node::Kind::kSequence) follow = LeadOf(child).Before(follow);
  }
  return true;
}

// For a node that always takes the same number of bytes.
std::optional<size_t> WidthOf(const Node& node) {
  using enum Node::Kind;
  if (node.kind == kRepeat) return std::nullopt;
  if (IsLookaround(node)) return 0;
  std::optional<size_t> width;
  for (const Node& child : node.children) {
    const std::optional<size_t> next = WidthOf(child);
    if (!next || (node.kind == kAlternatives && width && width != next)) return std::nullopt;
    width = node.kind == kAlternatives ? *next : width.value_or(0) + *next;
  }
  return width.value_or(node.kind == kByte ? 1 : 0);
}

// Whether backtracking into the node is of no use, if what is after it starts with one of `follow`.
bool MatchesOneWay(const Node& node, const ByteSet& follow) {
  if (WidthOf(node)) return true;
  if (node.kind == Node::Kind::kAlternatives) {
    ByteSet taken;
    for (const Node& child : node.children) {
      const Lead lead = LeadOf(child);
      if (lead.optional || (taken & lead.bytes).any()) return false;
      taken |= lead.bytes;
    }
  } else if (node.kind == Node::Kind::kRepeat && node.min != node.max) {
    const Lead lead = LeadOf(node.children.front());
    if (node.lazy || lead.optional || (lead.bytes & follow).any()) return false;
  }
  return AllChildren(node, follow, MatchesOneWay);
}

bool AtomicGroupsChangeNothing(const Node& node, const ByteSet& follow) {
  return (node.kind != Node::Kind::kAtomic || MatchesOneWay(node, follow)) &&
         AllChildren(node, follow, AtomicGroupsChangeNothing);
}

// Writes nodes in RE2's syntax, without their lookarounds.
class Re2Writer {
 public:
  // `any_case` only shortens the text.
  explicit Re2Writer(bool any_case) : any_case_(any_case) {}

  Re2Writer& Write(const Node& node) {
    using enum Node::Kind;
    if (node.kind == kByte) {
      WriteBytes(node.bytes);
    } else if (node.kind == kAlternatives) {
      WriteGroup("(?:", node);
    } else if (node.kind == kCapture) {
      WriteGroup(node.text.empty() ? "(" : absl::StrCat("(?P<", node.text, ">"), node.children[0]);
    } else if (node.kind == kRepeat) {
      WriteRepeat(node);
    } else if (IsLookaround(node)) {
      // The groups after it keep their numbers.
      for (int i = CountGroups(node); i > 0; --i) text_ += "()";
    } else {
      text_ += node.text;
      for (const Node& child : node.children) Write(child);
    }
    return *this;
  }

  [[nodiscard]] std::string Finish() const {
    // The proxy's "." takes a newline unless it is told not to.
    const std::string flags = absl::StrCat(any_case_ ? "i" : "", has_dot_ ? "-s" : "");
    return flags.empty() ? text_ : absl::StrCat("(?", flags, ")", text_);
  }

 private:
  void WriteGroup(std::string_view opening, const Node& body) {
    text_ += opening;
    if (body.kind == Node::Kind::kAlternatives) {
      for (const Node& child : body.children) {
        if (&child != &body.children.front()) text_ += '|';
        Write(child);
      }
    } else {
      Write(body);
    }
    text_ += ')';
  }

  void WriteRepeat(const Node& node) {
    const Node& child = node.children.front();
    if (child.kind == Node::Kind::kByte || child.kind == Node::Kind::kCapture) {
      Write(child);
    } else {
      WriteGroup("(?:", child.kind == Node::Kind::kSequence ? child.children.front() : child);
    }
    if (node.max != Node::kUnbounded) {
      text_ +=
          node.min == 0 && node.max == 1 ? "?" : absl::StrCat("{", node.min, ",", node.max, "}");
    } else {
      text_ += node.min == 0 ? "*" : node.min == 1 ? "+" : absl::StrCat("{", node.min, ",}");
    }
    if (node.lazy) text_ += '?';
  }

  void WriteBytes(ByteSet bytes) {
    if (bytes == ~ByteSet().set('\n')) {
      text_ += '.';
      has_dot_ = true;
      return;
    }
    const bool negated = bytes.none() || (bytes.count() > bytes.size() / 2 && !bytes.all());
    if (negated) bytes.flip();
    // RE2 would also give the letters of Latin-1 two cases.
    const bool keeps_case = any_case_ && (bytes != InBothCases(bytes) || (bytes >> 128).any());
    if (any_case_ && !keeps_case) {
      for (size_t upper = 'A'; upper <= 'Z'; ++upper) bytes.reset(upper);
    }
    const bool is_class = negated || bytes.count() > 1;
    absl::StrAppend(&text_, keeps_case ? "(?-i:" : "", is_class ? "[" : "", negated ? "^" : "");
    for (size_t from = 0, to = 0; from < bytes.size(); from = ++to) {
      if (!bytes[from]) continue;
      while (to + 1 < bytes.size() && bytes[to + 1]) ++to;
      WriteByte(from, is_class);
      if (to > from + 1) text_ += '-';
      if (to > from) WriteByte(to, is_class);
    }
    absl::StrAppend(&text_, is_class ? "]" : "", keeps_case ? ")" : "");
  }

  void WriteByte(unsigned char byte, bool in_class) {
    if (!absl::ascii_isprint(byte)) return (void)absl::StrAppendFormat(&text_, "\\x%02x", byte);
    if (absl::StrContains(in_class ? R"(\[]^-)" : R"(\[]^$.|?*+(){})", byte)) text_ += '\\';
    text_ += static_cast<char>(byte);
  }

  const bool any_case_;
  bool has_dot_ = false;
  std::string text_;
};

// The nodes that every match passes once, in order.
void Flatten(const Node& node, std::vector<const Node*>& items) {
  if (node.kind != Node::Kind::kSequence && node.kind != Node::Kind::kCapture) {
    return items.push_back(&node);
  }
  for (const Node& child : node.children) Flatten(child, items);
}

// Turns the lookarounds of a pattern into searches of their own.
class LookaroundSplitter {
 public:
  LookaroundSplitter(const Node& root, bool any_case) : root_(root), any_case_(any_case) {
    Flatten(root, items_);
  }

  absl::StatusOr<v1::PathSearch> Split() && {
    const int wanted = CountWhere(root_, IsLookaround);
    if (wanted > kMaxLookarounds) {
      return absl::InvalidArgumentError(
          absl::StrCat("it has more than ", kMaxLookarounds, " lookaheads"));
    }
    for (size_t at = 0; at < items_.size() && wanted > 0; ++at) SplitAt(at);
    if (!status_.ok()) return status_;
    if (search_.also_size() + search_.unless_size() != wanted) {
      return absl::InvalidArgumentError(
          "a lookahead or lookbehind is supported only at a fixed place, as in ^/app/(?!api/)");
    }
    search_.set_regex(Re2Writer(any_case_).Write(root_).Finish());
    return std::move(search_);
  }

 private:
  void SplitAt(size_t at) {
    const Node& item = *items_[at];
    const bool is_last = at + 1 < items_.size() && items_[at + 1]->kind == Node::Kind::kEnd;
    if (item.kind == Node::Kind::kLookbehind && is_last) {
      Add(item, Re2Writer(any_case_).Write(item.children.front()).Write(*items_[at + 1]));
    } else if (item.kind == Node::Kind::kLookahead) {
      if (std::optional<Re2Writer> start = FixedStart(at)) {
        Add(item, start->Write(item.children.front()));
      }
    } else if (item.kind == Node::Kind::kRepeat && item.max == Node::kUnbounded && is_last) {
      SplitExclusion(at);
    }
  }

  // "((?!text).)*$" says that the rest does not have that text.
  void SplitExclusion(size_t at) {
    std::vector<const Node*> body;
    Flatten(items_[at]->children.front(), body);
    if (body.size() != 2 || body[0]->kind != Node::Kind::kLookahead || !body[0]->negated ||
        body[1]->kind != Node::Kind::kByte) {
      return;
    }
    const Node& text = body[0]->children.front();
    const auto is_end = [](const Node& node) { return node.kind == Node::Kind::kEnd; };
    // It is not looked for at the very end, so it must not match there.
    if (LeadOf(text).optional || (CountWhere(text, is_end) > 0 && WidthOf(text).value_or(0) == 0)) {
      return;
    }
    if (std::optional<Re2Writer> start = FixedStart(at)) {
      Add(*body[0],
          start->Write({.kind = Node::Kind::kRepeat, .children = {*body[1]}}).Write(text));
    }
  }

  // The items before this one, if they can end at only one place in a text.
  [[nodiscard]] std::optional<Re2Writer> FixedStart(size_t at) const {
    Node start;
    for (const Node* item : std::span(items_).first(at)) {
      if (!IsLookaround(*item)) start.children.push_back(*item);
    }
    if (start.children.empty() || start.children.front().kind != Node::Kind::kStart ||
        !MatchesOneWay(start, ~ByteSet())) {
      return std::nullopt;
    }
    return Re2Writer(any_case_).Write(start);
  }

  void Add(const Node& lookaround, const Re2Writer& writer) {
    if (!lookaround.negated && CountGroups(lookaround) > 0) {
      status_.Update(absl::InvalidArgumentError("a group in (?=...) must be written as (?:...)"));
    }
    *(lookaround.negated ? search_.add_unless() : search_.add_also()) = writer.Finish();
  }

  const Node& root_;
  const bool any_case_;
  std::vector<const Node*> items_;
  v1::PathSearch search_;
  absl::Status status_;
};

}  // namespace
}  // namespace pcre

absl::StatusOr<v1::PathSearch> ToPathSearch(std::string_view pcre, bool any_case) {
  const absl::StatusOr<pcre::Node> root = pcre::Parse(pcre, any_case);
  if (!root.ok()) return root.status();
  if (pcre::NestedCount(*root) > pcre::kMaxCount ||
      pcre::ExpandedSize(*root) > pcre::kMaxExpandedSize) {
    return absl::InvalidArgumentError("its counts in {} make it too large");
  }
  if (!pcre::AtomicGroupsChangeNothing(*root, {})) {
    return absl::InvalidArgumentError(
        "a possessive repeat or atomic group is supported only if it cannot change what matches");
  }
  return pcre::LookaroundSplitter(*root, any_case || pcre.starts_with("(?i)")).Split();
}

absl::StatusOr<std::string> ToRe2(std::string_view pcre, bool any_case) {
  const absl::StatusOr<v1::PathSearch> search = ToPathSearch(pcre, any_case);
  if (!search.ok()) return search.status();
  if (search->also_size() + search->unless_size() > 0) {
    return absl::InvalidArgumentError("a lookahead or lookbehind is not supported here");
  }
  return search->regex();
}

}  // namespace cuttle::translate::ingress
