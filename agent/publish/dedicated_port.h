#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "agent/kube/catalog.h"
#include "agent/kube/reflector.h"
#include "agent/kube/token_reviewer.h"
#include "agent/publish/server.h"

namespace cuttle::publish {

// Serves dedicated proxies, and the other agents. A proxy gets the slice of the ServiceAccount
// whose token it presents. The port's certificate is the operator's Secret, read through the API so
// that it may come late, and changes at once. What it is given must outlive it.
class DedicatedPort {
 public:
  // `ns` is Cuttle's own.
  static absl::StatusOr<std::unique_ptr<DedicatedPort>> Start(const std::string& address,
                                                              const std::string& ns,
                                                              kube::Cluster& cluster,
                                                              Publisher& publisher);
  ~DedicatedPort();

  [[nodiscard]] const std::string& address() const { return server_->address(); }
  // Empty until the Secret has been read. Any thread may call it.
  [[nodiscard]] Credentials credentials() const;

 private:
  explicit DedicatedPort(kube::Cluster& cluster);

  void OnSecret(const model::Node* secret);

  kube::Catalog catalog_;
  kube::TokenReviewer reviewer_;
  std::unique_ptr<Server> server_;
  mutable std::mutex mutex_;
  Credentials credentials_;
  std::optional<kube::Reflector> secret_;
};

}  // namespace cuttle::publish
