#include "agent/translate/core/problem.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/model/contract.h"

namespace cuttle::translate {
namespace {

using State = model::Condition::State;

// The API server refuses a message of 32 KiB.
constexpr size_t kMaxMessageBytes = 30'000;

void AddComplaints(const model::Condition& condition, std::vector<std::string>& complaints) {
  const bool failed = condition.state == State::kFalse &&
                      (condition.type == kAccepted || condition.type == kResolvedRefs ||
                       condition.type == kProgrammed || condition.type == model::kHttp3Condition);
  constexpr std::string_view kWarnings[] = {kPartiallyInvalid, kShadowed, kDegraded, kConflicted};
  if (!failed && std::ranges::count(kWarnings, condition.type) == 0) return;
  for (const std::string_view line : absl::StrSplit(condition.message, '\n')) {
    // The other lines only sum up or refer to these.
    if ((line.starts_with("spec") || line.starts_with("metadata")) &&
        std::ranges::find(complaints, line) == complaints.end()) {
      complaints.emplace_back(line);
    }
  }
}

Problems Unsupported(const model::Object& object, std::string_view prefix, bool inside,
                     std::string_view reason, std::string_view effect) {
  Problems problems;
  for (const auto& [field, message] : object.unsupported) {
    if (field.starts_with(prefix) == inside) {
      problems.push_back({std::string(reason), absl::StrCat(field, ": ", message, " ", effect)});
    }
  }
  return problems;
}

}  // namespace

Problem Referrer::Fail(std::string_view reason, std::string_view cause,
                       std::string_view fix) const {
  return {std::string(reason), absl::StrCat(field, ": ", cause, ", so ", effect, ". ", fix)};
}

Problem Referrer::WrongKind(std::string_view reason, const model::Ref& ref,
                            std::string_view fix) const {
  return Fail(reason, absl::StrCat("the kind ", ref.QualifiedKind(), " is not supported"), fix);
}

Problem Referrer::NotFound(std::string_view reason, const model::ObjectKey& key) const {
  return Fail(reason, key.ToString() + " does not exist", "Create it, or correct the name.");
}

void AddDistinct(const Problem& problem, Problems& problems) {
  if (std::ranges::find(problems, problem) == problems.end()) problems.push_back(problem);
}

Problem Refused(std::string_view field, const absl::Status& status, std::string_view effect) {
  return {std::string(kInvalid), absl::StrCat(field, ": ", absl::StripSuffix(status.message(), "."),
                                              ", so ", effect, ".")};
}

bool Check(const absl::Status& status, std::string_view field, std::string_view effect,
           Problems& problems) {
  if (!status.ok()) problems.push_back(Refused(field, status, effect));
  return status.ok();
}

model::Condition Healthy(std::string_view type) {
  return {.type = std::string(type), .reason = std::string(type)};
}

model::Condition Report(std::string_view type, bool state, const Problems& problems) {
  model::Condition condition{std::string(type), state ? State::kTrue : State::kFalse,
                             problems.front().reason, ""};
  for (const Problem& problem : problems) {
    if (condition.message.size() + problem.message.size() > kMaxMessageBytes) break;
    absl::StrAppend(&condition.message, condition.message.empty() ? "" : "\n", problem.message);
  }
  return condition;
}

model::Condition Verdict(std::string_view type, const Problems& problems) {
  return problems.empty() ? Healthy(type) : Report(type, false, problems);
}

void AddIfAny(std::string_view type, const Problems& problems,
              std::vector<model::Condition>& conditions) {
  if (!problems.empty()) conditions.push_back(Report(type, true, problems));
}

Problems UnsupportedIn(const model::Object& object, std::string_view prefix,
                       std::string_view reason, std::string_view effect) {
  return Unsupported(object, prefix, /*inside=*/true, reason, effect);
}

Problems UnsupportedOutside(const model::Object& object, std::string_view prefix,
                            std::string_view reason, std::string_view effect) {
  return Unsupported(object, prefix, /*inside=*/false, reason, effect);
}

std::vector<std::string> Complaints(const model::Status& status) {
  std::vector<std::string> complaints = status.notes;
  for (const auto& condition : status.conditions) AddComplaints(condition, complaints);
  for (const auto& listener : status.listeners) {
    for (const auto& condition : listener.conditions) AddComplaints(condition, complaints);
  }
  for (const auto& parent : status.parents) {
    for (const auto& condition : parent.conditions) AddComplaints(condition, complaints);
  }
  return complaints;
}

}  // namespace cuttle::translate
