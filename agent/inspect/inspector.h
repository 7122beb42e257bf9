#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "agent/inspect/agent_view.h"
#include "agent/inspect/monitor.h"
#include "cuttle/v1/inspect.pb.h"

namespace cuttle::publish {
class Publisher;
}

namespace cuttle::inspect {

// Answers the questions of inspect.proto, for its service, the console and the offline verbs.
//
// Any thread may call it, and does the work itself. Of the agent's own threads a question costs
// only the publisher's, a copy of one pointer for each resource. Nothing is kept between questions,
// and they take turns, so that many at once need no more memory than one.
class Inspector {
 public:
  // Says, on any thread, why the snapshot may not be what its sources now hold.
  using InputCheck = std::function<std::vector<v1::Problem>()>;

  // What it is given must outlive it. With no `check_inputs` the agent is not a live one.
  Inspector(publish::Publisher& publisher, const Monitor& monitor, InputCheck check_inputs)
      : publisher_(publisher), monitor_(monitor), check_inputs_(std::move(check_inputs)) {}

  // One reader's place in the versions.
  struct Cursor {
    v1::SnapshotRequest request;
    // The version that it has been told of, and the last that was looked at.
    uint64_t sent = 0;
    uint64_t seen = 0;
    std::vector<store::ResourcePtr> held;
  };

  // Writes what the reader lacks, until `write` returns false.
  absl::Status Advance(Cursor& cursor, absl::FunctionRef<bool(const v1::SnapshotPart&)> write);

  absl::StatusOr<v1::Explanation> Explain(const v1::ExplainRequest& request);
  absl::StatusOr<v1::StatusReport> GetStatus(const v1::GetStatusRequest& request);
  absl::StatusOr<v1::ListRoutesResponse> ListRoutes(const v1::ListRoutesRequest& request);
  [[nodiscard]] v1::ListChangesResponse ListChanges() const;
  [[nodiscard]] v1::ListProxiesResponse ListProxies() const;

  // Zero until the first snapshot.
  [[nodiscard]] uint64_t version() const;

 private:
  absl::StatusOr<Published> ReadPublished();
  auto WithView(Published published, const auto& use);

  publish::Publisher& publisher_;
  const Monitor& monitor_;
  const InputCheck check_inputs_;
  std::mutex turn_;
};

}  // namespace cuttle::inspect
