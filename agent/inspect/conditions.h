#pragma once

#include <vector>

#include "agent/model/status.h"
#include "cuttle/v1/inspect.pb.h"

// Which parts of a status call for a fix. Pure.
namespace cuttle::inspect {

// A condition that only waits for a proxy is no fault.
bool HasFaults(const model::Status& status);

// One for each distinct line of the conditions that are not healthy. With `waiting`, also for those
// that wait for a proxy.
std::vector<v1::Problem> ProblemsIn(const model::Status& status, bool waiting);

}  // namespace cuttle::inspect
