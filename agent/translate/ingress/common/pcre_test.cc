#include "agent/translate/ingress/common/pcre.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

bool Fits(std::string_view pcre, std::string_view path, bool any_case = false) {
  const absl::StatusOr<v1::PathSearch> search = ToPathSearch(pcre, any_case);
  EXPECT_TRUE(search.ok()) << pcre << ": " << search.status();
  const auto has = [&](const std::string& regex) {
    return RE2::PartialMatch(path, RE2("(?s)" + regex, RE2::Latin1));
  };
  return search.ok() && has(search->regex()) && std::ranges::all_of(search->also(), has) &&
         std::ranges::none_of(search->unless(), has);
}

TEST(Pcre, MatchesWhatPcreDoes) {
  constexpr struct {
    std::string_view pattern, fits, misses;
  } kCases[] = {
      {R"(\.php$)", "/a.php\n", "/a.php\nb"},
      {R"(a\z)", "a", "a\n"},
      {R"(^a\sb)", "a\vb", "a_b"},
      {R"(^\h\e\x41\x{42}\011)", " \033AB\t", "\n\033AB\t"},
      {R"(^[\w-.]+$)", "a-b.c", "a,b"},
      {R"(^[]a-c[:digit:]-]+$)", "]b1-", "d"},
      {R"(^\Q.*\E+$)", ".**", "ab"},
      {R"(^a{,2}b{2}{)", "a{,2}bb{", "abb{"},
      {"(?x) ^ a \\  b # why\n c(?#so)", "a bc", "abc"},
      {"^a((?i)b|c)d", "aCd", "aCD"},
      {"(?i)^[^a](?-i:b)", "Xb", "XB"},
      {"(?i)^[^a]", "b", "A"},
      {"(?i)^\xc3\xa9", "\xc3\xa9", "\xe3\xa9"},
      {"^a.b", "a-b", "a\nb"},
      {"(?s)^a.b", "a\nb", "ab"},
      {R"(^/[^/]++/\d*+$)", "/a/12", "/a/1b"},
      {"^(?>ab|cd)e", "cde", "ade"},
      {"^/(?!api)(.*)", "/app", "/apis"},
      {"^/((?!api|_next/).*)", "/_nextdoor", "/_next/a"},
      {"^/app(/|$)(?!admin)(.*)", "/app", "/app/admin"},
      {R"(^/[^/]+/(?=v\d)(?!v1))", "/a/v2", "/a/v1"},
      {R"(^/[^/]+/(?=v\d)(?!v1))", "/a/v2", "/a/b/v2"},
      {"^/((?!secret).)*$", "/a/b", "/a/secret/b"},
      {R"(^/.*(?<!\.js)$)", "/a.css", "/a.js"},
  };
  for (const auto& [pattern, fits, misses] : kCases) {
    EXPECT_TRUE(Fits(pattern, fits)) << pattern;
    EXPECT_FALSE(Fits(pattern, misses)) << pattern;
  }
  EXPECT_FALSE(Fits("^/(?!api)", "/API", /*any_case=*/true));
}

TEST(Pcre, KeepsGroupsAndStaysReadable) {
  EXPECT_EQ(*ToRe2("^/API/([^/]+?)(?:a|b){2,}", true), "(?i)^/api/([^/]+?)(?:a|b){2,}");
  EXPECT_EQ(*ToRe2("(?<a>x)(?'b'y)(?P<c>z)", false), "(?P<a>x)(?P<b>y)(?P<c>z)");
  EXPECT_EQ(ToPathSearch("^/(?!(a|b))(.*)", false)->regex(), "(?-s)^/()(.*)");
}

TEST(Pcre, RefusesWhatWouldMatchOtherwise) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"/(?!api)", "fixed place"},
      {"^/?(?!api)", "fixed place"},
      {"^/.*/(?!api)", "fixed place"},
      {"^/(a|ab)(?!c)", "fixed place"},
      {"^/(?!a)|b", "fixed place"},
      {"^/((?!a).)*", "fixed place"},
      {"^/(?!a(?!b))", "fixed place"},
      {"^/(?=(a))", "(?:"},
      {"a*+a", "possessive"},
      {"(?>a|ab)c", "possessive"},
      {"(?:a++b?)+a", "possessive"},
      {R"((a)\1)", "backreferences"},
      {"(?R)", "flags"},
      {"(?(1)a|b)", "conditions"},
      {R"(a\K)", R"(\K)"},
      {"(a", "not closed"},
      {"[a", "not closed"},
      {"a)", "closes no"},
      {"[z-a]", "backwards"},
      {"a**", "nothing to repeat"},
      {"a{1001}", "above 1000"},
      {"a{2,1}", "backwards"},
      {"(a{40}){40}", "too large"},
      {"(abcdef){999}", "too large"},
      {"(?<a>x)(?<a>y)", "same name"},
      {"a\\", "backslash"},
      {std::string(4000, '('), "too deeply"},
      {std::string(5000, 'a'), "longer"},
  };
  for (const auto& [pattern, why] : cases) {
    const absl::Status status = ToPathSearch(pattern, false).status();
    EXPECT_TRUE(absl::StrContains(status.message(), why)) << pattern << ": " << status;
  }
  EXPECT_FALSE(ToRe2("^/(?!api)", false).ok());
}

}  // namespace
}  // namespace cuttle::translate::ingress
