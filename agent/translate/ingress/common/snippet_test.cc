#include "agent/translate/ingress/common/snippet.h"

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace cuttle::translate::ingress {
namespace {

std::string Show(const std::vector<Directive>& directives) {
  std::string text;
  for (const Directive& directive : directives) {
    text += directive.name;
    for (const std::string& arg : directive.args) absl::StrAppend(&text, "<", arg, ">");
    text += directive.has_block ? absl::StrCat("{", Show(directive.block), "}") : ";";
  }
  return text;
}

TEST(Snippet, SplitsAsNginxDoes) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"a b#c; # d;\ne;", "a<b#c>;e;"},
      {R"(a "b;'\"" 'c\.\t' "" d"e;)", "a<b;'\"><c\\.\t><><d\"e>;"},
      {"a b\\;c\\ d\\\\;", R"(a<b\;c\ d\>;)"},
      {"a ${b}c}{d;}", "a<${b}c}>{d;}"},
      {"a b\\${c;}", "a<b\\$>{c;}"},
      {"a b\vc\fd;", "a<b\vc\fd>;"},
      {R"(if ($a = "b"){c;})", "if<($a><=><b><)>{c;}"},
      {"a_by_lua_block { f('{', \"\\\"{\", [=[ ]] { ]=]) -- {\n {} } deny all;",
       "a_by_lua_block{}deny<all>;"},
      {"a;\nb", "line 2: a directive does not end in ;"},
      {"a { b }", "line 1: a directive does not end in ;"},
      {"a;;", "line 1: a directive has no name"},
      {"} location / {", "line 1: a } closes no block"},
      {"a {", "line 1: a block is not closed"},
      {"a_by_lua_block { '} ", "line 1: a block is not closed"},
      {"a 'b'c;", "line 1: text follows a closing quote"},
      {"a 'b;", "line 1: a quote is not closed"},
      {"a{a{a{a{a{a{a{a{a{", "line 1: blocks are nested too deeply"},
  };
  for (const auto& [text, want] : kCases) {
    const absl::StatusOr<std::vector<Directive>> parsed = ParseSnippet(text);
    EXPECT_EQ(parsed.ok() ? Show(*parsed) : std::string(parsed.status().message()), want) << text;
  }
}

}  // namespace
}  // namespace cuttle::translate::ingress
