#include "agent/model/document.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::model {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string Show(const Node& node) {
  if (node.is_null()) return "null";
  if (node.type == Node::Type::kString) return absl::StrCat("'", node.text, "'");
  if (node.type != Node::Type::kList && node.type != Node::Type::kMap) return node.text;
  const bool map = node.type == Node::Type::kMap;
  const auto show = [&](std::string* out, const Node& child) {
    absl::StrAppend(out, map ? child.key + ":" : "", Show(child));
  };
  return absl::StrCat(map ? "{" : "[", absl::StrJoin(node.children, " ", show), map ? "}" : "]");
}

// The documents, or the error.
std::string Parse(std::string_view text) {
  const auto documents = ParseDocuments(text);
  if (!documents.ok()) return std::string(documents.status().message());
  return absl::StrJoin(*documents, " | ", [](std::string* out, const Node& n) { *out += Show(n); });
}

std::string Utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(Document, TypesScalarsAsKubectlDoes) {
  EXPECT_EQ(Parse("- 80\n- '80'\n- 0x10\n- 010\n- 1_000\n- -3\n- 8.0\n- 1.5\n- 1e3\n- !!str 7"),
            "[80 '80' 16 8 1000 -3 8 1.5 1000 '7']");
  EXPECT_EQ(Parse("- yes\n- Off\n- 'no'\n- ~\n- null\n- 10s\n- 1.2.3.4\n- -\n- .\n- 0x"),
            "[true false 'no' null null '10s' '1.2.3.4' [null] '.' '0x']");
  EXPECT_EQ(Parse("- 1e999\n- -1e999"), "['1e999' '-1e999']");
  EXPECT_EQ(Parse("on: 1\n80: 2"), "{on:1 80:2}");
}

TEST(Document, DropsEmptyDocuments) {
  EXPECT_EQ(Parse("---\n---\n# note\n---\na: 1\n...\n---\nb: 2\n---\n"), "{a:1} | {b:2}");
  EXPECT_EQ(Parse("a: 1\n...\n"), "{a:1}");
  EXPECT_EQ(Parse(""), "");
  EXPECT_EQ(Parse("# only a comment"), "");
}

TEST(Document, ReadsEveryUsualEncoding) {
  const std::string expected = "{a:'é😀' b:'x\ny\n'}";
  const std::string text = "a: é😀\nb: |\n  x\n  y\n";
  EXPECT_EQ(Parse(text), expected);
  EXPECT_EQ(Parse("\xEF\xBB\xBF" + text), expected);
  EXPECT_EQ(Parse(absl::StrReplaceAll(text, {{"\n", "\r\n"}})), expected);
  EXPECT_EQ(Parse(absl::StrReplaceAll(text, {{"\n", "\r"}})), expected);
  const std::u16string wide = u"a: é😀\r\nb: |\r\n  x\r\n  y\r\n";
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(Parse(Utf16(u"\uFEFF" + wide, big_endian)), expected);
    EXPECT_THAT(Parse(Utf16(wide, big_endian)), HasSubstr("UTF-16 with a byte order mark"));
    EXPECT_EQ(Parse(Utf16(u"\uFEFF{\r\n\t\"a\": \"\\/\"}", big_endian)), "{a:'/'}");
  }
  EXPECT_EQ(Parse("a: 1\n\xEF\xBB\xBF---\nb: 2"), "{a:1} | {b:2}");
}

TEST(Document, RefusesWhatIsNotText) {
  EXPECT_THAT(Parse("a: 1\nb: caf\xE9"), StartsWith("2: this is not UTF-8"));
  EXPECT_THAT(Parse("a: 1\n\x04\nb: 2"), StartsWith("2: control characters"));
  EXPECT_THAT(Parse(Utf16(u"\uFEFFa: 1", false) + "x"), StartsWith("1: this is not UTF-8"));
}

TEST(Document, ExpandsAliasesAndMergeKeys) {
  EXPECT_EQ(Parse("a: &x [1, 2]\nb: *x"), "{a:[1 2] b:[1 2]}");
  EXPECT_EQ(Parse("- &a {p: 1, q: 1}\n- &b {q: 2, r: 2}\n- {<<: [*a, *b], p: 3}\n- {q: 4, <<: *b}"),
            "[{p:1 q:1} {q:2 r:2} {p:3 q:1 r:2} {q:4 r:2}]");
  EXPECT_THAT(Parse("a:\n  <<: 1"), StartsWith("2: << takes a map"));
  EXPECT_THAT(Parse("a: &x [*x]"), StartsWith("1: this alias is inside its own anchor"));
  EXPECT_THAT(Parse("a: &x 1\n---\nb: *x"), StartsWith("3: invalid YAML"));
}

TEST(Document, RefusesARepeatedKey) {
  EXPECT_THAT(Parse("a: 1\nb: 2\na: 3"), StartsWith("3: the key \"a\" is already on line 1"));
  EXPECT_THAT(Parse("{\"a\": 1,\n\"a\": 3}"), StartsWith("2: the key \"a\" is already on line 1"));
}

TEST(Document, NamesTheLimitThatIsPassed) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(Parse(nested(kMaxNesting)), nested(kMaxNesting));
  EXPECT_THAT(Parse(nested(kMaxNesting + 1)), HasSubstr("limit of 100 levels"));
  EXPECT_THAT(Parse("a: " + nested(5000)), HasSubstr("limit of 100 levels"));
  EXPECT_THAT(Parse("a: &x " + nested(60) + "\nb: " + nested(60).insert(60, "*x")),
              StartsWith("2: nesting is over"));

  std::string doubling = "- &a0 x\n";
  for (int i = 0; i < 40; ++i)
    absl::StrAppend(&doubling, "- &a", i + 1, " [*a", i, ", *a", i, "]\n");
  EXPECT_THAT(Parse(doubling), HasSubstr("aliases expand past the limit of 1000000 nodes"));
  EXPECT_THAT(Parse(std::string(kMaxFileBytes + 1, ' ')), HasSubstr("limit of 64 MiB"));
}

TEST(Document, GivesTheLineOfASyntaxError) {
  EXPECT_THAT(Parse("a: 1\nb: c: d\n"), StartsWith("2: invalid YAML"));
  EXPECT_THAT(Parse("a: 1\nb: \"open\n"), AllOf(StartsWith("2: "), HasSubstr("not closed")));
  EXPECT_THAT(Parse("a: 1\n---\n, b"), StartsWith("3: invalid YAML"));
  EXPECT_THAT(Parse("a:\n  b: {{ .Values.b }}"), AllOf(StartsWith("2: "), HasSubstr("template")));
  EXPECT_THAT(Parse("{\n\"a\": 1\n\"b\": 2\n}"), StartsWith("2: invalid JSON"));
  EXPECT_THAT(Parse("{\n\"a\": \"open,\n\"b\": 2\n}"), StartsWith("2: invalid JSON"));
  EXPECT_THAT(Parse("\n{\"a\": [1, 2"), StartsWith("2: invalid JSON"));
}

TEST(Document, NamesTheSlipsThatCannotBeSeen) {
  EXPECT_THAT(Parse("a:\n\tb: 1\n"), HasSubstr("not tabs"));
  EXPECT_THAT(Parse("a:\u00A01\nb: 2\n"), HasSubstr("no-break space"));
  EXPECT_THAT(Parse("a:\n\u00A0\u00A0b: 1\n"), StartsWith("2: replace the no-break space"));
  EXPECT_THAT(Parse("```yaml\na: 1\n```\n"), HasSubstr("Markdown fence"));
  EXPECT_THAT(Parse("// note\n{\n\"a\": 1}"), HasSubstr("JSON has none"));
}

TEST(Document, AsksForQuotesWithoutQuotingWhatMayBeASecret) {
  for (const char* text : {"a: *hush", "a: *.hush.com", "a: !hush", "a: \"\\hush\""}) {
    EXPECT_THAT(Parse(text), AllOf(HasSubstr("quotes"), Not(HasSubstr("hush")))) << text;
  }
}

TEST(Document, ReadsJsonStreamsAndFlowYaml) {
  EXPECT_EQ(Parse("{\"a\": \"\\ud83d\\ude00}\"}\n{\"b\": [1.0, null, true]}"),
            "{a:'😀}'} | {b:[1 null true]}");
  EXPECT_EQ(Parse("{\"a\": 1}\n---\n{b: 2}"), "{a:1} | {b:2}");
}

TEST(Document, FindsTheLineOfAField) {
  for (const char* text : {"spec:\n  rules:\n  - name: a\n  - name: b\n    port: 1\n",
                           "{\"spec\": {\n\"rules\": [\n{\"name\": \"a\"},\n{\"name\": \"b\",\n"
                           "\"port\": 1}]}}"}) {
    const Node document = ParseDocuments(text)->front();
    EXPECT_EQ(document.LineOf("spec.rules"), 2);
    EXPECT_EQ(document.LineOf("spec.rules[1].port"), 5);
    EXPECT_EQ(document.LineOf("spec.rules[1].missing[3]"), 4);
  }
}

TEST(Document, ReadsPastAnApiObjectThatIsTooDeep) {
  const std::string deep = std::string(9000, '[') + std::string(9000, ']');
  const auto list = ParseJson(absl::StrCat(R"({"items": [{"a": )", deep, R"(, "b": 1}, 2]})"));
  ASSERT_TRUE(list.ok()) << list.status();
  EXPECT_EQ(Show((*list)["items"]), absl::StrCat("[{a:", std::string(kMaxNesting, '['), "null",
                                                 std::string(kMaxNesting, ']'), " b:1} 2]"));
}

TEST(Document, LeavesManagedFieldsOutOfApiReplies) {
  const auto list = ParseJson(
      R"({"items": [{"metadata": {"managedFields": [{"f:a": {}}], "generation": 7},
                     "data": {"managedFields": "kept"}}]})");
  ASSERT_TRUE(list.ok()) << list.status();
  EXPECT_EQ(Show(*list), "{items:[{metadata:{generation:7} data:{managedFields:'kept'}}]}");
  EXPECT_EQ((*list)["items"].children[0]["metadata"]["generation"].integer(), 7);
  EXPECT_TRUE((*list)["no"]["such"].is_null());
  for (const char* bad : {"", "{\"a\": ", "<html>", "{} {}", "{\"a\": nul}"}) {
    EXPECT_FALSE(ParseJson(bad).ok()) << bad;
  }
}

}  // namespace
}  // namespace cuttle::model
