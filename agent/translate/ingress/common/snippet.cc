#include "agent/translate/ingress/common/snippet.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

// Neither \v nor \f parts words.
bool IsSeparator(char c) { return absl::StrContains(" \t\r\n", c); }

class SnippetParser {
 public:
  explicit SnippetParser(std::string_view text) : rest_(text) {}

  absl::Status ParseBlock(int depth, std::vector<Directive>& out) {
    if (depth > kMaxSnippetDepth) return Error("blocks are nested too deeply");
    while (SkipSpace(), !rest_.empty()) {
      if (rest_.front() == '}') {
        Take();
        return depth > 0 ? absl::OkStatus() : Error("a } closes no block");
      }
      if (absl::Status status = ParseDirective(depth, out.emplace_back()); !status.ok()) {
        return status;
      }
    }
    return depth == 0 ? absl::OkStatus() : Error("a block is not closed");
  }

 private:
  absl::Status ParseDirective(int depth, Directive& directive) {
    directive.line = line_;
    std::vector<std::string>& words = directive.args;
    while (SkipSpace(), !rest_.empty() && !absl::StrContains(";{}", rest_.front())) {
      if (absl::Status status = ParseWord(words.emplace_back()); !status.ok()) return status;
    }
    if (rest_.empty() || rest_.front() == '}') return Error("a directive does not end in ;");
    if (words.empty()) return Error("a directive has no name");
    directive.name = std::move(words.front());
    words.erase(words.begin());
    directive.has_block = Take() == '{';
    if (!directive.has_block) return absl::OkStatus();
    return directive.name.ends_with("_by_lua_block") ? SkipCode()
                                                     : ParseBlock(depth + 1, directive.block);
  }

  absl::Status ParseWord(std::string& word) {
    const char quote = rest_.front() == '"' || rest_.front() == '\'' ? Take() : '\0';
    // "${name}" is a variable, and opens no block.
    for (bool variable = false; !rest_.empty();) {
      const char next = rest_.front();
      if (quote == '\0' && (IsSeparator(next) || next == ';' || (next == '{' && !variable))) {
        return absl::OkStatus();
      }
      variable = next == '$' || (variable && next == '{');
      Take();
      if (quote != '\0' && next == quote) {
        const bool apart =
            rest_.empty() || IsSeparator(rest_.front()) || absl::StrContains(";{)", rest_.front());
        return apart ? absl::OkStatus() : Error("text follows a closing quote");
      }
      if (next == '\\' && !rest_.empty()) {
        AppendEscaped(Take(), word);
      } else {
        word += next;
      }
    }
    return quote == '\0' ? absl::OkStatus() : Error("a quote is not closed");
  }

  // Any other escape keeps its backslash, as a regular expression needs.
  static void AppendEscaped(char c, std::string& word) {
    constexpr std::string_view kEscapes = "\"'\\trn";
    constexpr std::string_view kMeanings = "\"'\\\t\r\n";
    if (const size_t at = kEscapes.find(c); at != std::string_view::npos) {
      word += kMeanings[at];
    } else {
      word += {'\\', c};
    }
  }

  absl::Status SkipCode() {
    for (int open = 1; !rest_.empty();) {
      if (SkipLuaText()) continue;
      const char c = Take();
      if (c == '{') ++open;
      if (c == '}' && --open == 0) return absl::OkStatus();
    }
    return Error("a block is not closed");
  }

  // The braces in a string or a comment do not count. One that is not closed takes all the rest.
  bool SkipLuaText() {
    static const LazyRE2 kLong = {R"((?:--)?\[(=*)\[)"};
    static const LazyRE2 kShort = {R"re((?s)--[^\n]*|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?)re",
                                   RE2::Latin1};
    std::string_view after = rest_;
    if (std::string_view level; RE2::Consume(&after, *kLong, &level)) {
      after.remove_prefix(std::min(after.find(absl::StrCat("]", level, "]")), after.size()));
    } else if (!RE2::Consume(&after, *kShort)) {
      return false;
    }
    while (rest_.size() > after.size()) Take();
    return true;
  }

  void SkipSpace() {
    for (bool comment = false; !rest_.empty(); Take()) {
      comment = rest_.front() == '#' || (comment && rest_.front() != '\n');
      if (!comment && !IsSeparator(rest_.front())) return;
    }
  }

  char Take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  [[nodiscard]] absl::Status Error(std::string_view what) const {
    return absl::InvalidArgumentError(absl::StrCat("line ", line_, ": ", what));
  }

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace

absl::StatusOr<std::vector<Directive>> ParseSnippet(std::string_view text) {
  std::vector<Directive> directives;
  if (absl::Status status = SnippetParser(text).ParseBlock(0, directives); !status.ok()) {
    return status;
  }
  return directives;
}

}  // namespace cuttle::translate::ingress
