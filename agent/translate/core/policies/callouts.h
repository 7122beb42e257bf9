#pragma once

#include <optional>

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

// The servers that a TrafficPolicy has filters call. Each must pass CheckDestination.
namespace cuttle::translate {

// Marks each field of `layer` that names one which `source` may not reach as broken.
void CheckCallouts(const model::Object& source, View& view, policy::Layer& layer,
                   Problems& unresolved);

// A JWT's issuer is called only if `discovery` is on, and another policy may be what turns it on.
struct RefusedIssuer {
  const policy::Layer* layer;
  Problem problem;
};
std::optional<RefusedIssuer> CheckMergedIssuer(const policy::Effective& effective, View& view);

}  // namespace cuttle::translate
