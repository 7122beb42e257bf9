#pragma once

#include <vector>

#include "agent/translate/core/routes/result.h"
#include "agent/translate/ingress/common/location.h"

namespace cuttle::translate::ingress {

// The rules that one Ingress has on one host. `host_notes` are what the host's listeners have
// found. Problems that belong to no rule are added to `findings`.
std::vector<RuleForm> BuildRules(const model::Object& ingress, const model::Object& host,
                                 const std::vector<Note>& host_notes, View& view,
                                 Findings& findings);

struct FallbackRules {
  std::vector<RuleForm> rules;
  // What is wrong with the objects that they were built from.
  std::vector<Note> notes;
};

// The "/" and the snippets' locations that a host would get from an Ingress with no paths.
FallbackRules BuildFallbackRules(const model::Object& stand_in, const model::Object& host,
                                 const std::vector<Note>& host_notes, View& view);

// For a host whose TLS is passed through: the rule for the Ingress's "/", if it has that.
std::vector<RuleForm> BuildPassthroughRules(const model::Object& ingress, const model::Object& host,
                                            View& view);

// For an Ingress's status, where a problem of another object must name that.
Problem Restate(const Note& note, const model::Object& ingress);

}  // namespace cuttle::translate::ingress
