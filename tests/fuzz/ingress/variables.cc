// Text with variables, then a line break and a request's path. A text means the same once it has
// been written out again, and no value that it takes from a request breaks out of where it goes.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/json.h"
#include "filters/transform/dry_run.h"
#include "filters/variables/text.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

using filters::transform::DryRun;
using filters::variables::Text;

std::string WriteText(const Text& text) {
  std::string source;
  for (const Text::Part& part : text.parts()) {
    source += part.kind == Text::Part::Kind::kLiteral ? filters::variables::Quote(part.name)
                                                      : absl::StrCat("${", part.name, "}");
  }
  return source;
}

// Unset if the config is refused.
std::optional<DryRun::Result> RunStep(json::Node step, std::string_view path) {
  const json::Node config = json::Map({{"steps", json::List({std::move(step)})}});
  DryRun run({.authority = "a.test", .path = absl::StrCat("/", path), .query = "a=1&b=%0A"});
  const absl::StatusOr<DryRun::Result> result = run.Run(json::Dump(config));
  return result.ok() ? std::optional(*result) : std::nullopt;
}

void CheckExpansion(std::string_view source, std::string_view path) {
  using json::Map;
  using json::String;
  const auto breaks_line = [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; };
  const json::Node respond = Map({{"status", json::Integer(302)}, {"location", String(source)}});
  if (const auto result = RunStep(Map({{"respond", respond}}), path)) {
    CHECK(std::ranges::none_of(result->location, breaks_line)) << result->location;
  }

  const json::Node rewrite =
      Map({{"regex", String("^/(.?)(.*)")}, {"to", String(source)}, {"flag", String("break")}});
  const auto result = RunStep(Map({{"rewrite", rewrite}}), path);
  if (!result) return;
  CHECK(std::ranges::none_of(result->location, breaks_line)) << result->location;
  if (result->status != 0) return;
  CHECK(result->path.starts_with('/') && std::ranges::all_of(result->path, absl::ascii_isgraph) &&
        result->path.find_first_of("?#") == std::string::npos &&
        !absl::StrContains(result->path + "/", "/../"))
      << result->path;
  CHECK(std::ranges::none_of(result->query, absl::ascii_iscntrl) &&
        result->query.find_first_of(" #") == std::string::npos)
      << result->query;
}

void FuzzVariables(std::string_view input) {
  CHECK(Text::Parse(filters::variables::Quote(input))->constant() == input);

  const std::pair<std::string_view, std::string_view> lines =
      absl::StrSplit(input, absl::MaxSplits('\n', 1));
  const absl::StatusOr<Text> text = Text::Parse(lines.first);
  if (!text.ok()) {
    CHECK(absl::StrContains(lines.first, '$'));
    return;
  }
  CHECK(Text::Parse(WriteText(*text)).value() == *text) << WriteText(*text);
  for (const std::string_view name : text->Names()) {
    CHECK(name == "args" ||
          filters::variables::IsSettable(name) != filters::variables::IsBuiltIn(name))
        << name;
  }
  CheckExpansion(lines.first, lines.second);
}

const bool kVariablesRegistered = Register({"variables", FuzzVariables, /*max_bytes=*/512});

}  // namespace
}  // namespace cuttle::fuzz
