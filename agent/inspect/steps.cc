#include "agent/inspect/steps.h"

#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "filters/transform/dry_run.h"

namespace cuttle::inspect {
namespace {

using filters::transform::DryRun;
using model::Node;
using Explanation = v1::Explanation;

constexpr int kDropped = 444;

std::string Join(const Node& list, std::string_view separator,
                 std::string (*describe)(const Node&)) {
  return absl::StrJoin(list.children, separator,
                       [describe](std::string* out, const Node& item) { *out += describe(item); });
}

// Empty without the member.
std::string Clause(std::string_view lead, const Node& member) {
  return member.is_null() ? "" : absl::StrCat(lead, member.text);
}

std::string DescribeCondition(const Node& condition) {
  return absl::StrCat(condition["negate"].is_true() ? "not " : "", condition["value"].text,
                      Clause(" = ", condition["equals"]), Clause(" ~ ", condition["matches"]));
}

std::string DescribeAction(const Node& step) {
  if (const Node& set = step["set"]; !set.is_null()) {
    return absl::StrCat("set $", set["name"].text, " to ", set["value"].text);
  }
  if (const Node& rewrite = step["rewrite"]; !rewrite.is_null()) {
    return absl::StrCat("rewrite ", rewrite["regex"].text, " to ", rewrite["to"].text,
                        Clause(", ", rewrite["flag"]));
  }
  if (const Node& respond = step["respond"]; !respond.is_null()) {
    return absl::StrCat("answer ", respond["status"].text,
                        Clause(" with Location ", respond["location"]));
  }
  if (!step["then"].is_null()) return Join(step["then"], "; ", DescribeStep);
  if (step["name"].is_null()) return step["stop"].is_true() ? "stop" : "nothing";
  return absl::StrCat(step["action"].is_null() ? "set" : step["action"].text, " ",
                      step["name"].text, Clause(": ", step["value"]));
}

Explanation::Result ResultOf(const DryRun::Result& run, const std::string& target) {
  Explanation::Result result;
  if (run.status == 0) {
    result.set_outcome(Explanation::OUTCOME_LEFT_TO_FILTERS);
    result.set_summary(
        absl::StrCat("The request is rewritten to ", target, " and routed again. Ask about that."));
  } else if (run.status == kDropped) {
    result.set_outcome(Explanation::OUTCOME_NOT_CONNECTED);
    result.set_summary("A step of the transform closes the connection without an answer.");
  } else {
    result.set_outcome(run.status < 400 ? Explanation::OUTCOME_ANSWERED
                                        : Explanation::OUTCOME_REFUSED);
    result.set_status(run.status);
    result.set_location(run.location);
    result.set_summary(run.location.empty() ? "A step of the transform answers it."
                                            : "The route redirects to " + run.location);
  }
  return result;
}

}  // namespace

std::string DescribeStep(const Node& step) {
  if (step["when"].children.empty()) return DescribeAction(step);
  return absl::StrCat("if ", Join(step["when"], " and ", DescribeCondition), ": ",
                      DescribeAction(step));
}

Transformed RunTransforms(const std::vector<const v1::Filter*>& filters,
                          const explain::Question& question, const explain::Trace& trace) {
  const explain::Head& head = trace.head;
  DryRun run({.method = head.method,
              .scheme = question.scheme == explain::Question::Scheme::kHttps ? "https" : "http",
              .authority = head.authority,
              .path = head.path,
              .query = std::string(absl::StripPrefix(head.query, "?")),
              .client_address = trace.client_address,
              .headers = head.headers});
  Transformed transformed;
  for (const v1::Filter* filter : filters) {
    const DryRun::Result result = run.Run(filter->config()).value_or(DryRun::Result{.status = 500});
    const std::string target =
        absl::StrCat(result.path, result.query.empty() ? "" : "?", result.query);
    if (result.status != 0 || result.reroute) return {.result = ResultOf(result, target)};
    if (target != head.path + head.query) transformed.target = target;
  }
  return transformed;
}

}  // namespace cuttle::inspect
