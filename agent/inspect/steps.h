#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/model/document.h"
#include "cuttle/v1/inspect.pb.h"
#include "cuttle/v1/snapshot.pb.h"
#include "proxy/explain/question.h"
#include "proxy/explain/trace.h"

// The filters `transform` and `headers`, whose configs are lists of steps.
namespace cuttle::inspect {

// One step of a redacted config, in words: "if $scheme = http: answer 308 with Location ...".
std::string DescribeStep(const model::Node& step);

// What the steps of a rule's `transform` filters do with a request.
struct Transformed {
  // Set if they answer it, or have it routed again.
  std::optional<v1::Explanation::Result> result;
  // The path and query, if they have changed either.
  std::string target;
};

// Runs the filter's own code, which cannot be done while any other thread uses a filter. So it is
// only for an agent that serves nothing.
Transformed RunTransforms(const std::vector<const v1::Filter*>& filters,
                          const explain::Question& question, const explain::Trace& trace);

}  // namespace cuttle::inspect
