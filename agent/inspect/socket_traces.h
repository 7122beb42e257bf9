#pragma once

#include <string>
#include <vector>

#include "agent/inspect/agent_view.h"
#include "proxy/explain/trace.h"

namespace cuttle::inspect {

// A trace through one socket of one set of proxies.
struct SocketTrace {
  AgentView::Resources listeners;
  explain::Trace trace;
};

// Gateways that have proxies or addresses of their own may share a port and a hostname. The URL
// does not say which is dialled, so each is tried, unless `gateway` names one. The likeliest comes
// first.
std::vector<SocketTrace> TraceEachSocket(const AgentView& view, const explain::Question& question,
                                         const std::string& gateway);

}  // namespace cuttle::inspect
