#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "cuttle/v1/snapshot.pb.h"
#include "proxy/telemetry/metrics.h"
#include "proxy/tls/context.h"

namespace cuttle::proxy {

using ResourceId = std::pair<v1::ResourceKind, std::string>;

// Holds a snapshot's secrets, makes TLS contexts from them, and remembers who asked for which,
// absent ones included.
class Secrets {
 public:
  explicit Secrets(telemetry::Metrics& metrics) : metrics_(metrics) {}

  // Null removes. Returns who has to be compiled again.
  std::set<ResourceId> Set(const std::string& name, const v1::Secret* secret);

  // Call it before `user` asks anew, and when it goes.
  void Forget(const ResourceId& user);

  // A certificate that is absent or bad is left out, and named in `skipped`.
  absl::StatusOr<std::shared_ptr<const tls::ServerContext>> ServerContext(
      const ResourceId& user, const v1::Listener& listener, absl::Status& skipped);
  absl::StatusOr<std::shared_ptr<const tls::ClientContext>> ClientContext(
      const ResourceId& user, const v1::ClusterTls& tls);

 private:
  // For an absent one, empty text and a `problem`.
  tls::KeyPair Find(const ResourceId& user, const std::string& name, absl::Status& problem);

  void NoteExpiry(const std::string& name, const v1::Secret* secret);

  telemetry::Metrics& metrics_;
  std::map<std::string, v1::Secret> secrets_;
  std::map<std::string, std::set<ResourceId>> users_;
  std::map<ResourceId, std::set<std::string>> used_;
};

}  // namespace cuttle::proxy
