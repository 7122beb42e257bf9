#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "agent/model/object.h"
#include "agent/model/status.h"

// Things that are wrong with an object, and the conditions that report them.
namespace cuttle::translate {

inline constexpr std::string_view kAccepted = "Accepted";
inline constexpr std::string_view kProgrammed = "Programmed";
inline constexpr std::string_view kResolvedRefs = "ResolvedRefs";
inline constexpr std::string_view kPartiallyInvalid = "PartiallyInvalid";
inline constexpr std::string_view kShadowed = "cuttle.dev/Shadowed";
inline constexpr std::string_view kDegraded = "cuttle.dev/Degraded";
inline constexpr std::string_view kConflicted = "cuttle.dev/Conflicted";
inline constexpr std::string_view kOverridden = "cuttle.dev/Overridden";

// Reasons.
inline constexpr std::string_view kInvalid = "Invalid";
inline constexpr std::string_view kPending = "Pending";

// What follows from a fault in a policy.
inline constexpr std::string_view kRoutesAnswer500 = "its routes answer 500";

// The most that a policy's status can hold.
inline constexpr size_t kMaxAncestors = 16;

struct Problem {
  bool operator==(const Problem&) const = default;

  std::string reason;
  // "FIELD: the cause, the effect and the fix."
  std::string message;
};

using Problems = std::vector<Problem>;

// A problem that the translation of one object has found in another.
struct Note {
  bool operator==(const Note&) const = default;

  model::ObjectKey about;
  Problem problem;
  // It may concern a guard, so what it affects answers 500.
  bool closes = false;
};

// What is wrong with the filters that a listener runs before routing.
struct ListenerFindings {
  bool operator==(const ListenerFindings&) const = default;

  // With any, it answers 500.
  Problems failures;
  Problems unresolved;
  Problems degraded;
};

// Where a reference stands, for the message if it is broken.
struct Referrer {
  [[nodiscard]] Problem Fail(std::string_view reason, std::string_view cause,
                             std::string_view fix) const;
  [[nodiscard]] Problem WrongKind(std::string_view reason, const model::Ref& ref,
                                  std::string_view fix) const;
  [[nodiscard]] Problem NotFound(std::string_view reason, const model::ObjectKey& key) const;

  const model::Object& object;
  std::string field;
  // What follows from it being broken, as a clause: "it is not served".
  std::string_view effect;
};

void AddDistinct(const Problem& problem, Problems& problems);

template <typename T>
void Append(const std::vector<T>& items, std::vector<T>& list) {
  list.insert(list.end(), items.begin(), items.end());
}

template <typename T>
void SortDistinct(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// For a value that its check refuses. `effect` is a clause.
Problem Refused(std::string_view field, const absl::Status& status, std::string_view effect);

// Adds that problem unless `status` is OK, and returns whether it is.
bool Check(const absl::Status& status, std::string_view field, std::string_view effect,
           Problems& problems);

// True, with the type as its reason.
model::Condition Healthy(std::string_view type);

// Has the first problem's reason, and a line for each message.
model::Condition Report(std::string_view type, bool state, const Problems& problems);

// Healthy without problems, and otherwise false.
model::Condition Verdict(std::string_view type, const Problems& problems);

// For a warning: the condition is true if there are problems, and otherwise absent.
void AddIfAny(std::string_view type, const Problems& problems,
              std::vector<model::Condition>& conditions);

// What `object` cannot have honoured in the fields that begin with `prefix`. `effect` is a
// sentence.
Problems UnsupportedIn(const model::Object& object, std::string_view prefix,
                       std::string_view reason, std::string_view effect);

// The same for all other fields.
Problems UnsupportedOutside(const model::Object& object, std::string_view prefix,
                            std::string_view reason, std::string_view effect);

// The messages of a status that call for a fix, one for each fault.
std::vector<std::string> Complaints(const model::Status& status);

}  // namespace cuttle::translate
