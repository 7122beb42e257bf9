#include "agent/translate/ingress/common/pcre_syntax.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress::pcre {
namespace {

using Kind = Node::Kind;

ByteSet BytesWhere(bool (*holds)(unsigned char)) {
  ByteSet bytes;
  for (size_t byte = 0; byte < bytes.size(); ++byte) bytes[byte] = holds(byte);
  return bytes;
}

ByteSet BytesIn(std::string_view text) {
  ByteSet bytes;
  for (const char byte : text) bytes.set(static_cast<unsigned char>(byte));
  return bytes;
}

std::optional<ByteSet> PosixClass(std::string_view name) {
  constexpr std::pair<std::string_view, bool (*)(unsigned char)> kClasses[] = {
      {"alnum", absl::ascii_isalnum},  {"alpha", absl::ascii_isalpha},
      {"ascii", absl::ascii_isascii},  {"blank", absl::ascii_isblank},
      {"cntrl", absl::ascii_iscntrl},  {"digit", absl::ascii_isdigit},
      {"graph", absl::ascii_isgraph},  {"lower", absl::ascii_islower},
      {"print", absl::ascii_isprint},  {"punct", absl::ascii_ispunct},
      {"space", absl::ascii_isspace},  {"upper", absl::ascii_isupper},
      {"xdigit", absl::ascii_isxdigit}};
  if (name == "word") return BytesWhere(absl::ascii_isalnum).set('_');
  for (const auto& [known, holds] : kClasses) {
    if (name == known) return BytesWhere(holds);
  }
  return std::nullopt;
}

// For \d and its like. A capital negates.
std::optional<ByteSet> EscapedClass(char letter) {
  std::optional<ByteSet> bytes;
  switch (absl::ascii_tolower(letter)) {
    case 'd':
      bytes = PosixClass("digit");
      break;
    case 'w':
      bytes = PosixClass("word");
      break;
    case 's':
      bytes = PosixClass("space");
      break;
    case 'h':
      bytes = BytesIn(" \t\xa0");
      break;
    case 'v':
      bytes = BytesIn("\n\v\f\r\x85");
      break;
    default:
      return std::nullopt;
  }
  return absl::ascii_isupper(letter) ? ~*bytes : *bytes;
}

Node Around(Kind kind, Node child) {
  Node node{.kind = kind};
  node.children.push_back(std::move(child));
  return node;
}

// After its first error it has no input left, so that every loop ends.
class PatternParser {
 public:
  PatternParser(std::string_view pattern, bool any_case) : rest_(pattern) {
    flags_.any_case = any_case;
  }

  absl::StatusOr<Node> Parse() && {
    Node root = ParseAlternatives(0);
    if (!rest_.empty()) Fail("a ) closes no group");
    if (!error_.empty()) return absl::InvalidArgumentError(error_);
    return root;
  }

 private:
  struct Flags {
    bool any_case = false;
    bool dot_all = false;
    bool multiline = false;
    bool extended = false;
    bool ungreedy = false;
  };

  Node ParseAlternatives(int depth) {
    if (depth > kMaxDepth) return Fail("its groups are nested too deeply");
    const Flags outer = flags_;
    Node node{.kind = Kind::kAlternatives};
    do {
      node.children.push_back(ParseSequence(depth));
    } while (Take("|"));
    flags_ = outer;
    return node.children.size() == 1 ? std::move(node.children.front()) : std::move(node);
  }

  Node ParseSequence(int depth) {
    static const LazyRE2 kFlags = {R"(\(\?([a-zA-Z-]*)\))"};
    Node sequence;
    while (SkipComments(), !rest_.empty() && rest_.front() != '|' && rest_.front() != ')') {
      if (std::string_view letters; Take(kFlags, &letters)) {
        SetFlags(letters);
      } else if (Take("\\Q")) {
        const std::string_view quoted = rest_.substr(0, rest_.find("\\E"));
        rest_.remove_prefix(quoted.size());
        for (const char byte : quoted) sequence.children.push_back(OneOf(BytesIn({&byte, 1})));
        if (!quoted.empty()) ParseRepeat(sequence.children.back());
      } else {
        ParseRepeat(sequence.children.emplace_back(ParseAtom(depth)));
      }
    }
    return sequence;
  }

  Node ParseAtom(int depth) {
    if (Take("(")) return ParseGroup(depth);
    if (Take("[")) return ParseClass();
    if (Take(".")) return OneOf(~BytesIn(flags_.dot_all ? "" : "\n"));
    if (Take("\\N")) return OneOf(~BytesIn("\n"));
    if (flags_.multiline && Take("^")) return {.kind = Kind::kBoundary, .text = "(?m:^)"};
    if (flags_.multiline && Take("$")) return {.kind = Kind::kBoundary, .text = "(?m:$)"};
    if (Take("^") || Take("\\A") || Take("\\G")) return {.kind = Kind::kStart, .text = "^"};
    // These also hold before a final newline, which a path can have as %0A.
    if (Take("$") || Take("\\Z")) return {.kind = Kind::kEnd, .text = "\\n?$"};
    if (Take("\\z")) return {.kind = Kind::kEnd, .text = "$"};
    if (Take("\\b")) return {.kind = Kind::kBoundary, .text = "\\b"};
    if (Take("\\B")) return {.kind = Kind::kBoundary, .text = "\\B"};
    if (absl::StrContains("*+?", rest_.front())) return Fail("a *, + or ? has nothing to repeat");
    return OneOf(ParseByte());
  }

  Node ParseGroup(int depth) {
    static const LazyRE2 kName = {R"(\?(?:P?<|')([A-Za-z_]\w*)[>'])"};
    static const LazyRE2 kFlags = {R"(\?([a-zA-Z-]*):)"};
    static const LazyRE2 kLook = {R"(\?(<?)([=!]))"};
    const Flags outer = flags_;
    Node group{.kind = Kind::kCapture};
    if (std::string_view behind, sign; Take(kLook, &behind, &sign)) {
      group = {.kind = behind.empty() ? Kind::kLookahead : Kind::kLookbehind,
               .negated = sign == "!"};
    } else if (std::string_view letters; Take(kFlags, &letters)) {
      group.kind = Kind::kSequence;
      SetFlags(letters);
    } else if (Take("?>")) {
      group.kind = Kind::kAtomic;
    } else if (!Take(kName, &group.text) && (Take("?") || Take("*"))) {
      return Fail("recursion, conditions, backreferences and verbs are not supported");
    }
    if (!group.text.empty() && !names_.insert(group.text).second) {
      return Fail("two groups have the same name");
    }
    group.children.push_back(ParseAlternatives(depth + 1));
    flags_ = outer;
    return Take(")") ? std::move(group) : Fail("a ( is not closed");
  }

  void ParseRepeat(Node& atom) {
    static const LazyRE2 kCounts = {R"(\{(\d+)(,?)(\d*)\})"};
    SkipComments();
    int min = 0;
    int max = Node::kUnbounded;
    if (std::string_view least, comma, most; Take(kCounts, &least, &comma, &most)) {
      if (comma.empty()) most = least;
      if (!absl::SimpleAtoi(least, &min) || (!most.empty() && !absl::SimpleAtoi(most, &max)) ||
          std::max(min, max) > kMaxCount) {
        Fail(absl::StrCat("a count in {} is above ", kMaxCount));
      } else if (!most.empty() && max < min) {
        Fail("the counts in {} run backwards");
      }
    } else if (Take("+")) {
      min = 1;
    } else if (Take("?")) {
      max = 1;
    } else if (!Take("*")) {
      return;
    }
    atom = Around(Kind::kRepeat, std::move(atom));
    atom.min = min;
    atom.max = max;
    if (Take("+")) {
      atom = Around(Kind::kAtomic, std::move(atom));
    } else {
      atom.lazy = Take("?") != flags_.ungreedy;
    }
  }

  Node ParseClass() {
    const bool negated = Take("^");
    ByteSet bytes;
    // A ] at the start stands for itself.
    do {
      if (rest_.empty()) return Fail("a [ is not closed");
      const ByteSet from = ParseClassMember();
      bytes |= from;
      if (from.count() != 1 || rest_.size() < 2 || rest_[1] == ']' || !Take("-")) continue;
      const ByteSet to = ParseClassMember();
      bytes |= to.count() == 1 ? Range(from, to) : to | BytesIn("-");
    } while (!Take("]"));
    if (flags_.any_case) bytes = InBothCases(bytes);
    return OneOf(negated ? ~bytes : bytes);
  }

  ByteSet ParseClassMember() {
    static const LazyRE2 kPosix = {R"(\[:(\^?)([a-z]+):\])"};
    if (std::string_view negated, name; Take(kPosix, &negated, &name)) {
      const std::optional<ByteSet> bytes = PosixClass(name);
      if (!bytes) return Fail("a [:class:] is unknown").bytes;
      return negated.empty() ? *bytes : ~*bytes;
    }
    return Take("\\b") ? BytesIn("\b") : ParseByte();
  }

  ByteSet Range(const ByteSet& from, const ByteSet& to) {
    ByteSet bytes;
    for (size_t byte = 0; byte < bytes.size(); ++byte) {
      bytes[byte] = from[byte] || (byte > 0 && bytes[byte - 1]);
      if (to[byte]) break;
    }
    return bytes.any() ? bytes : Fail("a range in [] runs backwards").bytes;
  }

  // Itself, or what its escape stands for.
  ByteSet ParseByte() {
    static const LazyRE2 kHex = {R"(\\x(?:\{0*([[:xdigit:]]{1,2})\}|([[:xdigit:]]{1,2})))"};
    static const LazyRE2 kOctal = {R"(\\(0[0-7]{0,2}))"};
    constexpr std::string_view kLetters = "aefnrt";
    constexpr std::string_view kControls = "\a\x1b\f\n\r\t";
    int code = 0;
    if (std::string_view braced, bare; Take(kHex, &braced, &bare)) {
      return absl::SimpleHexAtoi(braced.empty() ? bare : braced, &code) ? ByteSet().set(code) : 0;
    }
    if (Take(kOctal, RE2::Octal(&code))) return ByteSet().set(code);
    const bool escaped = Take("\\");
    if (rest_.empty()) return Fail("it ends in a backslash").bytes;
    const std::string_view byte = rest_.substr(0, 1);
    rest_.remove_prefix(1);
    if (!escaped || !absl::ascii_isalnum(byte[0])) return BytesIn(byte);
    if (const size_t at = kLetters.find(byte); at != std::string_view::npos) {
      return BytesIn(kControls.substr(at, 1));
    }
    if (const std::optional<ByteSet> bytes = EscapedClass(byte[0])) return *bytes;
    if (absl::ascii_isdigit(byte[0]) || byte == "g" || byte == "k") {
      return Fail("backreferences are not supported").bytes;
    }
    return Fail(absl::StrCat("\\", byte, " is not supported")).bytes;
  }

  void SetFlags(std::string_view letters) {
    constexpr std::string_view kLetters = "ismxU";
    constexpr bool Flags::* kFields[] = {&Flags::any_case, &Flags::dot_all, &Flags::multiline,
                                         &Flags::extended, &Flags::ungreedy};
    bool on = true;
    for (const char letter : letters) {
      if (const size_t at = kLetters.find(letter); at != std::string_view::npos) {
        flags_.*kFields[at] = on;
      } else if (letter != '-' || !std::exchange(on, false)) {
        Fail("only the flags i, m, s, x and U are supported");
      }
    }
  }

  void SkipComments() {
    static const LazyRE2 kComment = {R"(\(\?#[^)]*\)|\\E)", RE2::Latin1};
    static const LazyRE2 kLayout = {R"([[:space:]]+|#[^\n]*)", RE2::Latin1};
    while (Take(kComment) || (flags_.extended && Take(kLayout))) {
    }
  }

  [[nodiscard]] Node OneOf(const ByteSet& bytes) const {
    return {.kind = Kind::kByte, .bytes = flags_.any_case ? InBothCases(bytes) : bytes};
  }

  bool Take(std::string_view text) { return absl::ConsumePrefix(&rest_, text); }

  template <typename... Groups>
  bool Take(const LazyRE2& pattern, Groups&&... groups) {
    return RE2::Consume(&rest_, *pattern, std::forward<Groups>(groups)...);
  }

  Node Fail(std::string_view why) {
    if (error_.empty()) error_ = why;
    rest_ = "";
    return {};
  }

  std::string_view rest_;
  Flags flags_;
  std::set<std::string> names_;
  std::string error_;
};

}  // namespace

absl::StatusOr<Node> Parse(std::string_view pattern, bool any_case) {
  if (pattern.size() > kMaxBytes) {
    return absl::InvalidArgumentError(absl::StrCat("it is longer than ", kMaxBytes, " bytes"));
  }
  return PatternParser(pattern, any_case).Parse();
}

ByteSet InBothCases(ByteSet bytes) {
  for (size_t lower = 'a', upper = 'A'; lower <= 'z'; ++lower, ++upper) {
    if (bytes[lower] || bytes[upper]) bytes.set(lower).set(upper);
  }
  return bytes;
}

}  // namespace cuttle::translate::ingress::pcre
