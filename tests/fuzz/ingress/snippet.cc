// nginx configuration. Directives mean the same once they have been written out again, and a
// comment hides nothing but itself.

#include "agent/translate/ingress/common/snippet.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

using translate::ingress::Directive;
using translate::ingress::ParseSnippet;

std::string QuoteWord(std::string_view word) {
  return absl::StrCat("\"", absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

std::string WriteDirectives(const std::vector<Directive>& directives) {
  std::string text;
  for (const Directive& directive : directives) {
    text += QuoteWord(directive.name);
    for (const std::string& word : directive.args) absl::StrAppend(&text, " ", QuoteWord(word));
    text += directive.has_block ? absl::StrCat(" {", WriteDirectives(directive.block), "}") : ";";
    text += " # deny all; }\n";
  }
  return text;
}

std::vector<Directive> WithoutLines(std::vector<Directive> directives, int lines, int depth = 0) {
  CHECK(directives.empty() || depth <= translate::ingress::kMaxSnippetDepth);
  for (Directive& directive : directives) {
    CHECK(directive.line >= 1 && directive.line <= lines) << directive.line;
    CHECK(directive.has_block || directive.block.empty());
    directive.line = 0;
    directive.block = WithoutLines(std::move(directive.block), lines, depth + 1);
  }
  return directives;
}

int CountLines(std::string_view text) { return 1 + std::ranges::count(text, '\n'); }

void FuzzSnippet(std::string_view input) {
  const absl::StatusOr<std::vector<Directive>> parsed = ParseSnippet(input);
  if (!parsed.ok()) {
    static const LazyRE2 kFault = {R"(line (\d+): [ -~]+)"};
    int line = 0;
    CHECK(RE2::FullMatch(parsed.status().message(), *kFault, &line)) << parsed.status();
    CHECK_LE(line, CountLines(input));
    return;
  }
  const std::string written = WriteDirectives(*parsed);
  CHECK(WithoutLines(ParseSnippet(written).value(), CountLines(written)) ==
        WithoutLines(*parsed, CountLines(input)))
      << written;

  // A valid snippet leaves nothing open that could swallow a guard after it.
  const std::vector<Directive> longer = ParseSnippet(absl::StrCat(input, "\ndeny all;")).value();
  CHECK(longer.size() == parsed->size() + 1 && longer.back().name == "deny");
}

const bool kSnippetRegistered = Register({"snippet", FuzzSnippet, /*max_bytes=*/1024});

}  // namespace
}  // namespace cuttle::fuzz
