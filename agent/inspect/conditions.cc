#include "agent/inspect/conditions.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/inspect/describe.h"

namespace cuttle::inspect {
namespace {

using State = model::Condition::State;

// Any other type, such as Overridden, only informs.
constexpr std::string_view kShouldHold[] = {"Accepted", "HTTP3", "Programmed", "ResolvedRefs"};
constexpr std::string_view kShouldNotHold[] = {"Conflicted", "Degraded", "OverlappingTLSConfig",
                                               "PartiallyInvalid", "Shadowed"};

bool IsFault(const model::Condition& condition) {
  const std::string_view type =
      std::string_view(condition.type).substr(condition.type.find('/') + 1);
  if (condition.state == State::kTrue) return std::ranges::count(kShouldNotHold, type) > 0;
  return condition.state == State::kFalse && std::ranges::count(kShouldHold, type) > 0;
}

std::string ScopeOf(const model::ParentRef& ref, const std::string& own_namespace) {
  return absl::StrCat(ref.kind, " ", ref.ns.empty() ? own_namespace : ref.ns, "/", ref.name,
                      ref.section_name.empty() ? "" : ", listener ", ref.section_name);
}

}  // namespace

bool HasFaults(const model::Status& status) {
  const auto any = [](const auto& part) { return std::ranges::any_of(part.conditions, IsFault); };
  return !status.notes.empty() || any(status) || std::ranges::any_of(status.listeners, any) ||
         std::ranges::any_of(status.parents, any);
}

std::vector<v1::Problem> ProblemsIn(const model::Status& status, bool waiting) {
  std::vector<v1::Problem> problems;
  const auto add = [&](std::string_view message) -> v1::Problem* {
    if (std::ranges::count(problems, message, &v1::Problem::message) > 0) return nullptr;
    v1::Problem& problem = problems.emplace_back();
    *problem.mutable_object() = SourceOf(status.key);
    problem.set_message(message);
    return &problem;
  };
  const auto add_all = [&](const std::vector<model::Condition>& conditions,
                           std::string_view scope) {
    for (const model::Condition& condition : conditions) {
      const bool unknown = condition.state == State::kUnknown;
      if (!IsFault(condition) && !(unknown && waiting)) continue;
      const char* state = unknown ? "Unknown" : condition.state == State::kTrue ? "True" : "False";
      for (const std::string_view line : absl::StrSplit(condition.message, '\n')) {
        if (v1::Problem* const problem = add(line)) {
          problem->set_scope(scope);
          problem->set_condition(absl::StrCat(condition.type, "=", state));
          problem->set_reason(condition.reason);
        }
      }
    }
  };
  // The narrowest first: an object's own conditions often repeat its listeners'.
  for (const auto& listener : status.listeners) {
    add_all(listener.conditions, "listener " + listener.name);
  }
  for (const auto& parent : status.parents) {
    add_all(parent.conditions, ScopeOf(parent.ref, status.key.ns));
  }
  add_all(status.conditions, "");
  for (const std::string& note : status.notes) add(note);
  return problems;
}

}  // namespace cuttle::inspect
