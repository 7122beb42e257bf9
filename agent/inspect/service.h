#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "agent/inspect/inspector.h"
#include "agent/publish/server.h"
#include "cuttle/v1/inspect.pb.h"

// Both ends of cuttle.v1.Inspect, which is in plain text.
namespace cuttle::inspect {

// With reflection. The inspector must outlive the server.
absl::StatusOr<std::unique_ptr<publish::Server>> Serve(const std::string& address,
                                                       Inspector& inspector);

// These ask the agent at `address`, and wait for its answer.
absl::StatusOr<v1::Explanation> AskToExplain(const std::string& address,
                                             const v1::ExplainRequest& request);
absl::StatusOr<v1::StatusReport> AskForStatus(const std::string& address,
                                              const v1::GetStatusRequest& request);

}  // namespace cuttle::inspect
