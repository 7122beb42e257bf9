#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "agent/kube/connection.h"
#include "agent/operator/render/objects.h"

namespace cuttle::lifecycle {

// One controller's writes. It uses server-side apply and never forces, and it skips what it knows
// to be so already. For one thread.
//
// Failures have the codes of kube::Connection, and these:
//   AlreadyExists       the object is someone else's
//   FailedPrecondition  a field is someone else's
//   Aborted             what was read is out of date, and the watch will say so
class Applier {
 public:
  // `may_write` is asked before each write.
  Applier(kube::Cluster& cluster, std::stop_token stop, std::function<bool()> may_write);

  // Creates or updates an object that has its OwnerReference. `cached` is as the watch last showed
  // it, or a null node. With `guarded` it must still be so.
  absl::Status Apply(Node object, const Node& cached, bool guarded);

  // Sets our fields of `live`, which is someone else's, and removes those that we no longer set.
  absl::Status Contribute(const Node& fields, const Node& live);

  // Sets fields of its status, if it is still as it was read.
  absl::Status PatchStatus(const Node& live, Node status);

  // Deletes it, if it is still as it was read.
  absl::Status Delete(const Node& live);

  // Asks the API server whether the controller of `object` is gone.
  absl::StatusOr<bool> IsOrphan(const Node& object);

  // Forgets the objects that have not come up since the last call.
  void Sweep();

 private:
  struct Written {
    size_t hash = 0;
    std::string resource_version;
  };

  absl::Status Write(Node object, const Node& live, std::string_view manager, bool guarded);
  absl::StatusOr<Node> Send(kube::Request request);

  kube::Connection connection_;
  const std::function<bool()> may_write_;
  // By path and field manager.
  std::map<std::string, Written> written_;
  std::map<std::string, Written> unswept_;
};

// What a user can do about a failure to write `object`. It quotes nothing of the API server's but
// the names of a field and its manager.
std::string Advice(const Node& object, const absl::Status& failure);

}  // namespace cuttle::lifecycle
