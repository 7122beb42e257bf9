#pragma once

#include "agent/inspect/agent_view.h"
#include "cuttle/v1/inspect.pb.h"
#include "proxy/explain/trace.h"

namespace cuttle::inspect {

// Puts into words which route won, which lost and why, and which came close. Pure.
void AddCandidates(const AgentView& view, const explain::Trace& trace,
                   v1::Explanation& explanation);

// "listener http of Gateway shop/edge (HTTP, port 80, *.example.com)".
std::string Describe(const v1::ListenerSummary& listener);

}  // namespace cuttle::inspect
