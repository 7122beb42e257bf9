#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "agent/kube/connection.h"
#include "agent/model/document.h"
#include "agent/model/status.h"

namespace cuttle::status {

// Brings objects' status in the cluster to what the reconciler wants, from threads of its own. It
// compares with what the watches have shown, so a status that is right costs no request. A replica
// that does not lead keeps track all the same, and is ready to take over.
//
// Any thread may call any method, and none waits for the API server. The cluster must outlive it.
class Writer {
 public:
  // `may_write` is asked before each write, and several times a second while one is held back.
  Writer(kube::Cluster& cluster, std::function<bool()> may_write);

  // An object as the cluster has it. Null: it was deleted.
  void Observe(const model::ObjectKey& key, const model::Node* object);

  void Update(const std::vector<model::StatusPtr>& changed,
              const std::vector<model::ObjectKey>& removed);

 private:
  // What a write needs to know of an object.
  struct Live {
    static std::shared_ptr<const Live> Of(model::Kind kind, const model::Node& object);

    std::string api_version;
    std::string uid;
    std::string resource_version;
    int64_t generation = 0;
    // As JSON, which takes a fraction of the room of a tree.
    std::string status;
  };

  struct Entry {
    std::shared_ptr<const Live> live;
    model::StatusPtr desired;
    // Of `desired`. More than a few means that someone keeps undoing them.
    int writes = 0;
    absl::Status last_failure;
  };

  void Run(const std::stop_token& stop);
  // Waits until there is a key to work on and we may write.
  std::optional<model::ObjectKey> Take(const std::stop_token& stop);
  absl::Status Process(const model::ObjectKey& key, kube::Connection& connection);
  // Returns the object as it then is, or null if there was nothing to write.
  absl::StatusOr<std::shared_ptr<const Live>> Write(const model::Status& desired,
                                                    std::shared_ptr<const Live> live,
                                                    kube::Connection& connection) const;
  // Queues or forgets an entry that has changed. Needs the lock.
  void Review(const model::ObjectKey& key);

  kube::Cluster& cluster_;
  const std::function<bool()> may_write_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  absl::flat_hash_map<model::ObjectKey, Entry> entries_;
  // Served in turn, from after `last_taken_`.
  std::set<model::ObjectKey> due_;
  model::ObjectKey last_taken_;
  // A thread is at work on each of these.
  std::set<model::ObjectKey> busy_;
  // These fall due at `retry_at_`.
  std::set<model::ObjectKey> deferred_;
  std::chrono::steady_clock::time_point retry_at_;
  std::vector<std::jthread> threads_;
};

}  // namespace cuttle::status
