#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "agent/inspect/agent_view.h"
#include "cuttle/v1/inspect.pb.h"

// The answers of inspect.proto, each in a file of its own. Pure.
namespace cuttle::inspect {

bool SelectsAll(const v1::SnapshotRequest& request);
// The resources that a request asks for, in no order and not yet redacted.
std::vector<store::ResourcePtr> Select(const AgentView& view, const v1::SnapshotRequest& request);

absl::StatusOr<v1::Explanation> Explain(const AgentView& view, const v1::ExplainRequest& request);

v1::StatusReport GetStatus(const AgentView& view, const v1::GetStatusRequest& request,
                           absl::Time now);

v1::ListRoutesResponse ListRoutes(const AgentView& view, const v1::ListRoutesRequest& request);

}  // namespace cuttle::inspect
