#pragma once

#include <cstdint>
#include <string>

#include "agent/inspect/agent_view.h"
#include "cuttle/v1/inspect.pb.h"

namespace cuttle::inspect {

// Adds what is wrong with the objects that `out` names, with the agent's inputs, and with the
// proxies of `slice`. If it has no listener, those that ask for `port` count too. Pure.
void AddProblems(const AgentView& view, uint16_t port, const std::string& slice,
                 v1::Explanation& out);

}  // namespace cuttle::inspect
