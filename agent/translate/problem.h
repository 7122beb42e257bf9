#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/model/object.h"
#include "agent/model/status.h"

// Things that are wrong with an object, and the conditions that report them.
namespace cuttle::translate {

inline constexpr std::string_view kAccepted = "Accepted";
inline constexpr std::string_view kProgrammed = "Programmed";
inline constexpr std::string_view kResolvedRefs = "ResolvedRefs";
inline constexpr std::string_view kPartiallyInvalid = "PartiallyInvalid";
inline constexpr std::string_view kShadowed = "cuttle.dev/Shadowed";

struct Problem {
  bool operator==(const Problem&) const = default;

  std::string reason;
  // "FIELD: the cause, the effect and the fix."
  std::string message;
};

using Problems = std::vector<Problem>;

// True, with the type as its reason.
model::Condition Healthy(std::string_view type);

// Has the first problem's reason, and a line for each message.
model::Condition Report(std::string_view type, bool state, const Problems& problems);

// Healthy without problems, and otherwise false.
model::Condition Verdict(std::string_view type, const Problems& problems);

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
