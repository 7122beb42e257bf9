// The directives of nginx's rewrite module, which become steps, and `location`.

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "agent/translate/ingress/common/pcre.h"
#include "agent/translate/ingress/rewrites/block_reader.h"
#include "agent/translate/ingress/rewrites/snippet_locations.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {

absl::Status BlockReader::Break(const Directive& /*directive*/) {
  block_.steps.push_back(StopStep());
  return absl::OkStatus();
}

absl::Status BlockReader::Internal(const Directive& /*directive*/) {
  block_.steps.insert(block_.steps.begin(), ReturnStep(404));
  for (Block::Branch& branch : block_.branches) ++branch.step;
  return absl::OkStatus();
}

absl::Status BlockReader::Set(const Directive& directive) {
  const absl::StatusOr<std::string> name = KnownVariables::SettableName(directive.args[0]);
  absl::Status status = name.ok() ? variables_.CheckInStep(directive.args[1]) : name.status();
  if (status.ok()) block_.steps.push_back(SetStep(*name, directive.args[1]));
  return status;
}

absl::Status BlockReader::Return(const Directive& directive) {
  const std::vector<std::string>& args = directive.args;
  int code = 302;
  std::string_view text = args.back();
  if (args.size() > 1 || !IsAbsoluteTarget(text)) {
    if (!absl::SimpleAtoi(args[0], &code) || code < 200 || code > 599) {
      return absl::InvalidArgumentError("its status is not from 200 to 599");
    }
    if (args.size() == 1) text = "";
  }
  absl::Status status = variables_.CheckInStep(text);
  if (status.ok()) block_.steps.push_back(ReturnStep(code, text));
  return status;
}

absl::Status BlockReader::Rewrite(const Directive& directive) {
  constexpr std::string_view kFlags[] = {"last", "break", "redirect", "permanent"};
  const std::vector<std::string>& args = directive.args;
  if (args.size() > 2 && std::ranges::count(kFlags, args[2]) == 0) {
    return absl::InvalidArgumentError("its flag is not last, break, redirect or permanent");
  }
  if (args[1].empty()) return absl::InvalidArgumentError("its replacement is empty");
  const absl::StatusOr<v1::PathSearch> search = ToPathSearch(args[0], /*any_case=*/false);
  absl::Status status = search.ok() ? variables_.CheckInStep(args[1]) : search.status();
  if (!status.ok()) return status;
  block_.steps.push_back(RewriteStep(*search, args[1], args.size() > 2 ? args[2] : "none"));
  return absl::OkStatus();
}

absl::Status BlockReader::If(const Directive& directive) {
  const absl::StatusOr<Nodes> conditions = ReadCondition(directive.args);
  if (!conditions.ok()) return conditions.status();
  Block inner = ReadInner(directive, context_ == kServer ? kServerIf : kLocationIf);
  if (context_ != kServer)
    block_.branches.push_back({block_.steps.size(), std::move(inner.headers)});
  SetList(block_.steps.emplace_back(When(*conditions, {})), "then", std::move(inner.steps));
  return absl::OkStatus();
}

absl::StatusOr<Nodes> BlockReader::ReadCondition(std::vector<std::string> words) {
  static const LazyRE2 kVariable = {R"(\$\w+)"};
  if (!words.front().starts_with('(') || !words.back().ends_with(')')) {
    return absl::InvalidArgumentError("its condition is not in parentheses");
  }
  words.back().pop_back();
  if (words.back().empty()) words.pop_back();
  if (words.front().erase(0, 1).empty()) words.erase(words.begin());
  if ((words.size() != 1 && words.size() != 3) || !RE2::FullMatch(words[0], *kVariable)) {
    return absl::InvalidArgumentError("only a variable can be tested");
  }
  const std::string& value = words[0];
  if (absl::Status status = variables_.CheckInStep(value); !status.ok()) return status;
  if (words.size() == 1) return Nodes{model::Map({{"value", model::String(value)}})};

  std::string_view comparison = words[1];
  const bool negated = absl::ConsumePrefix(&comparison, "!");
  Nodes conditions;
  if (comparison == "=") {
    if (absl::Status status = variables_.CheckInStep(words[2]); !status.ok()) return status;
    conditions.push_back(Equals(value, words[2]));
  } else if (comparison == "~" || comparison == "~*") {
    const absl::StatusOr<v1::PathSearch> search = ToPathSearch(words[2], comparison == "~*");
    if (!search.ok()) return search.status();
    conditions = Matches(value, *search);
  } else {
    return absl::InvalidArgumentError("its operator is unknown");
  }
  if (!negated) return conditions;
  if (conditions.size() == 1) return Nodes{Not(conditions.front())};
  // A list of conditions cannot be negated as a whole.
  block_.steps.push_back(SetStep("cuttle_matched", ""));
  block_.steps.push_back(When(conditions, SetStep("cuttle_matched", "1")));
  return Nodes{Equals("$cuttle_matched", "")};
}

absl::Status BlockReader::NestedLocation(const Directive& directive) {
  if (directive.args[0].starts_with('@')) {
    return Ignore(directive, "nothing that is supported leads to a named location");
  }
  if (const auto pattern = LocationPattern::Of(directive); !pattern.ok()) return pattern.status();
  // It is read again for its own rule. This reports its faults to the rules around it as well.
  (void)ReadInner(directive, kLocation);
  block_.locations.push_back({{}, directive, snippet_.source, snippet_.option});
  return absl::OkStatus();
}

}  // namespace cuttle::translate::ingress
