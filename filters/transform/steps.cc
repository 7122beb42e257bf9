#include "filters/transform/steps.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace cuttle::filters::transform {
namespace {

using variables::Scope;
using variables::Text;

constexpr size_t kMaxSteps = 256;

struct Stop {};

struct Respond {
  Respond(const ConfigReader& in, bool may_refuse)
      : status(in.Int("status", 0, 200, 599)), text(variables::ReadText(in, "text")) {
    in.Require("status");
    if (in.Has("location")) location = variables::ReadHeaderText(in, "location");
    if (status >= 400 && !may_refuse) in.Fail("status", "refuses requests, but `guard` is false");
  }

  int status;
  Text text;
  std::optional<Text> location;
};

// nginx escapes a group again only if the client's path had something to decode, or a '+'.
bool EscapesGroups(sdk::Exchange x) {
  const std::string_view target = x.Get(CUTTLE_ORIGINAL_TARGET);
  return target.find_first_of("%+") < target.find('?');
}

// For text in which '&' and '%' have a meaning.
std::string ExpandInUrl(const Text& text, sdk::Exchange x, Scope& scope) {
  const bool escapes = EscapesGroups(x);
  std::string url;
  std::string buffer;
  for (const Text::Part& part : text.parts()) {
    const std::string_view value = scope.ValueOf(part, buffer);
    if (escapes && part.kind == Text::Part::Kind::kGroup) {
      url += variables::EscapeParameter(value);
    } else {
      url += value;
    }
  }
  return url;
}

}  // namespace

Rewrite::Rewrite(const ConfigReader& in)
    : regex_(variables::ReadRegex(in, "regex")),
      flag_(in.Enum<Flag>("flag", {{"none", Flag::kNone},
                                   {"last", Flag::kLast},
                                   {"break", Flag::kBreak},
                                   {"redirect", Flag::kRedirect},
                                   {"permanent", Flag::kPermanent}})) {
  in.Require("regex");
  in.Require("to");
  // If the whole is valid, so is each side of a '?'.
  if (variables::ReadHeaderText(in, "to").empty()) in.Fail("to", "must not be empty");
  const std::string written = in.String("to");
  std::string_view to = written;
  if (!redirects() &&
      (to.starts_with("http://") || to.starts_with("https://") || to.starts_with("$scheme"))) {
    flag_ = Flag::kRedirect;
  }
  keeps_query_ = !absl::ConsumeSuffix(&to, "?");
  const size_t mark = to.find('?');
  path_ = Text::Parse(to.substr(0, mark)).value_or(Text());
  if (mark != std::string_view::npos) query_ = Text::Parse(to.substr(mark + 1)).value_or(Text());
}

Flow Rewrite::Run(sdk::Exchange x, Scope& scope, Outcome& outcome) const {
  // The rule was chosen for another path than this. "/a/..%2Fb" would miss a rewrite of "/a".
  if (scope.uri().ascends) {
    outcome.answer = {400, "Bad request path"};
    return Flow::kEnd;
  }
  if (!scope.Search(*regex_, scope.uri().path)) return Flow::kNext;

  std::string query = query_ ? ExpandInUrl(*query_, x, scope) : "";
  const bool appends = keeps_query_ && !scope.args().empty();
  if (redirects()) {
    std::string location = ExpandInUrl(path_, x, scope);
    if (query_) absl::StrAppend(&location, "?", query);
    location = variables::DecodeRedirect(location);
    if (appends) absl::StrAppend(&location, query_ ? "&" : "?", scope.args());
    outcome.answer = {.status = flag_ == Flag::kPermanent ? 301 : 302,
                      .location = std::move(location)};
    return Flow::kEnd;
  }

  scope.uri().path = scope.Expand(path_);
  if (query_ || !keeps_query_) {
    if (appends) absl::StrAppend(&query, "&", scope.args());
    scope.args() = std::move(query);
    outcome.args_set = true;
  }
  outcome.rewritten = true;
  outcome.routes_again = flag_ != Flag::kBreak;
  return flag_ == Flag::kNone ? Flow::kNext : Flow::kEnd;
}

struct Steps::Step {
  variables::Conditions when;
  std::variant<std::monostate, variables::Assignment, Rewrite, Stop, Respond, Steps> action = {};
};

Steps::Steps(const ConfigReader& in, std::string_view key, bool may_refuse, bool nested) {
  std::vector<Step> steps;
  for (const ConfigReader& item : variables::ReadList(in, key, kMaxSteps)) {
    Step& step = steps.emplace_back(variables::Conditions(item));
    const auto take = [&](auto action) {
      if (step.action.index() != 0) {
        item.Fail("", "may have only one of set, rewrite, stop, respond and then");
      }
      step.action.emplace<decltype(action)>(std::move(action));
    };
    if (item.Has("set")) take(variables::Assignment(item.Object("set")));
    if (item.Has("rewrite")) take(Rewrite(item.Object("rewrite")));
    if (item.Bool("stop", false)) take(Stop());
    if (item.Has("respond")) take(Respond(item.Object("respond"), may_refuse));
    if (!nested && item.Has("then")) take(Steps(item, "then", may_refuse, /*nested=*/true));
  }
  steps_ = std::make_shared<const std::vector<Step>>(std::move(steps));
}

bool Steps::empty() const { return steps_->empty(); }

Flow Steps::Run(sdk::Exchange x, Scope& scope, Outcome& outcome) const {
  const auto run =
      absl::Overload([](std::monostate) { return Flow::kNext; },
                     [&](const variables::Assignment& assignment) {
                       assignment.Apply(scope);
                       outcome.args_set |= assignment.sets_args();
                       return Flow::kNext;
                     },
                     [&](const Rewrite& rewrite) { return rewrite.Run(x, scope, outcome); },
                     [&](Stop) {
                       outcome.routes_again = false;
                       return Flow::kEnd;
                     },
                     [&](const Respond& respond) {
                       outcome.answer = {respond.status, scope.Expand(respond.text)};
                       if (respond.location)
                         outcome.answer->location = scope.Expand(*respond.location);
                       return Flow::kEnd;
                     },
                     [&](const Steps& block) { return block.Run(x, scope, outcome); });
  for (const Step& step : *steps_) {
    const Flow flow = step.when.Hold(scope) ? std::visit(run, step.action) : Flow::kNext;
    if (flow == Flow::kEnd || scope.interrupted()) return Flow::kEnd;
  }
  return Flow::kNext;
}

}  // namespace cuttle::filters::transform
