#include "filters/variables/config.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "filters/common/http_text.h"
#include "re2/re2.h"

namespace cuttle::filters::variables {
namespace {

constexpr size_t kMaxConditions = 16;
// As for a route's regex.
constexpr int kMaxInstructions = 5000;
// Of all the regexes of a config, which are compiled on a thread that every change waits for.
constexpr int64_t kMaxTotalInstructions = 256'000;
constexpr int kLeastInstructions = 256;

}  // namespace

Text ReadText(const ConfigReader& in, std::string_view key) {
  absl::StatusOr<Text> text = Text::Parse(in.String(key));
  if (text.ok()) return *std::move(text);
  in.Fail(key, text.status().message());
  return {};
}

Text ReadHeaderText(const ConfigReader& in, std::string_view key) {
  std::ignore = in.HeaderValue(key);
  return ReadText(in, key);
}

std::shared_ptr<const RE2> ReadRegex(const ConfigReader& in, std::string_view key) {
  const std::string pattern = in.String(key);
  if (!in.Has(key)) return nullptr;
  // Values are bytes. If '.' did not match all of them, "%0A" would slip a path past its step.
  RE2::Options options(RE2::Latin1);
  options.set_dot_nl(true);
  options.set_log_errors(false);
  options.set_max_mem(256 << 10);
  // A config that is refused already need not pay for the rest.
  auto regex = std::make_shared<const RE2>(in.ok() ? pattern : "", options);
  if (!regex->ok()) {
    in.Fail(key, absl::StrCat("is not a valid RE2 expression: ", regex->error()));
  } else if (regex->ProgramSize() > kMaxInstructions) {
    in.Fail(key,
            absl::StrCat("compiles to ", regex->ProgramSize(), " instructions, and the limit is ",
                         kMaxInstructions, ". Use smaller counts in {}"));
  } else if (in.Tally(std::max(regex->ProgramSize(), kLeastInstructions)) > kMaxTotalInstructions) {
    in.Fail(key, absl::StrCat("is past the limit of 1000 regexes, or ", kMaxTotalInstructions,
                              " instructions in all"));
  }
  for (const auto& [name, number] : regex->NamedCapturingGroups()) {
    if (IsBuiltIn(name))
      in.Fail(key, absl::StrCat("its group ", name, " names a built-in variable"));
  }
  return regex;
}

std::vector<ConfigReader> ReadList(const ConfigReader& in, std::string_view key, size_t max_items) {
  if (in.Raw(key).children.size() <= max_items) return in.Objects(key);
  in.Fail(key, absl::StrCat("may have at most ", max_items, " items"));
  return {};
}

Conditions::Conditions(const ConfigReader& in) {
  for (const ConfigReader& item : ReadList(in, "when", kMaxConditions)) {
    item.Require("value");
    Condition& condition = conditions_.emplace_back(ReadText(item, "value"));
    if (item.Has("equals")) condition.equals = ReadText(item, "equals");
    condition.matches = ReadRegex(item, "matches");
    condition.negate = item.Bool("negate", false);
    if (condition.equals && condition.matches)
      item.Fail("", "may have equals or matches, not both");
  }
}

bool Conditions::Hold(Scope& scope) const {
  std::string left;
  std::string right;
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    const std::string_view value = scope.Expand(condition.value, left);
    const bool is_true = condition.matches  ? scope.Search(*condition.matches, value)
                         : condition.equals ? value == scope.Expand(*condition.equals, right)
                                            : !value.empty() && value != "0";
    return is_true != condition.negate && !scope.interrupted();
  });
}

Assignment::Assignment(const ConfigReader& in) : value_(ReadText(in, "value")) {
  in.Require("name");
  const std::string name = in.String("name");
  if (!IsSettable(name)) {
    in.Fail("name", IsBuiltIn(name) ? "is a built-in variable, which cannot be set"
                                    : "must be letters, digits and '_', and start with no digit");
  }
  attribute_ = absl::StrCat(kAttributePrefix, absl::AsciiStrToLower(name));
}

void Assignment::Apply(Scope& scope) const {
  std::string buffer;
  const std::string_view value = scope.Expand(value_, buffer);
  if (sets_args()) {
    scope.args() = value;
  } else {
    scope.Set(attribute_, value);
  }
}

std::string RedirectBase::Resolve(std::string_view location, Scope& scope) const {
  if (!location.starts_with('/')) return EscapeControls(location);
  return EscapeControls(absl::StrCat(scope.Expand(base_), location));
}

}  // namespace cuttle::filters::variables
