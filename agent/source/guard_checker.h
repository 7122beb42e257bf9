#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/kube/connection.h"
#include "agent/kube/reflector.h"
#include "agent/model/kind.h"
#include "agent/source/event.h"

namespace cuttle::source {

// Finds out when the watches of guards, and if asked those of routes, have caught up with the API
// server.
//
// Each kind has its own watch, and a quiet one looks the same as one that is behind. So this lists
// the kind's metadata with a consistent read, and waits until the watch agrees with that list. Each
// kind has a thread and one request under way at a time, which serves all checks that were waiting
// for it. Any thread may call any method.
class GuardChecker {
 public:
  // Empty `namespaces` is all. The cluster must outlive it.
  GuardChecker(kube::Cluster& cluster, std::vector<std::string> namespaces);
  ~GuardChecker();

  // Does not block. It keeps trying through any error.
  void Check(GuardCheck check);

  // From the watch of `kind` in `ns`, once its events have been posted. Other kinds are ignored.
  void OnProgress(model::Kind kind, const std::string& ns,
                  const kube::Reflector::Progress& progress);

  // For each kind that has kept a check waiting for seconds, why.
  [[nodiscard]] std::map<model::Kind, std::string> Delays() const;

 private:
  class KindChecker;

  const std::vector<std::string> namespaces_;
  std::map<model::Kind, std::unique_ptr<KindChecker>> kinds_;
};

}  // namespace cuttle::source
