#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/model/object.h"
#include "agent/store/state.h"

namespace cuttle::store {

// Replaces ${NAME} with the quoted content of the test certificate or key of that name.
std::string WithCertificates(std::string_view yaml);

// Decodes YAML as if it came from `origin`. With `checked`, an API server must accept it too.
std::vector<model::ObjectPtr> ParseObjects(std::string_view yaml, model::Origin origin,
                                           bool checked = true);

// Plays all that surrounds a State: its sources, a proxy that applies each delta, and the status
// writer.
class TestCluster {
 public:
  explicit TestCluster(translate::Options options = {.terminate_tls = true});

  // A Secret or ConfigMap of the cluster reaches the state only once that asks for it.
  void Put(const model::ObjectPtr& object);
  void Apply(std::string_view yaml, model::Origin origin = model::Origin::kCluster);
  void Delete(const model::ObjectKey& key, model::Origin origin = model::Origin::kCluster);
  // Replaces the config file.
  void Configure(const std::string& yaml);
  void Forbid(const model::ObjectKey& key);

  // Runs one batch, and returns how many resources it changed. What it asks for stays unanswered.
  size_t Step();
  // Answers, runs and acknowledges until nothing is left to do.
  void Settle();

  // The snapshot and the statuses, as the golden files have them.
  [[nodiscard]] std::string Resources() const;
  [[nodiscard]] std::string Statuses() const;
  [[nodiscard]] std::vector<v1::Route> Routes() const;

  State& state() { return state_; }
  // What it has asked for in namespaces.
  [[nodiscard]] std::set<model::ObjectKey> watched() const;
  [[nodiscard]] uint64_t version() const { return version_; }

  // What the proxy reports.
  std::map<std::string, ProxyAck::Failure> failures;

 private:
  void Answer(const model::ObjectKey& key);
  void CheckReferences() const;

  State state_;
  std::map<model::ObjectKey, model::ObjectPtr> on_demand_;
  std::set<model::ObjectKey> forbidden_;
  std::set<model::ObjectKey> watched_;
  std::set<model::ObjectKey> unanswered_;
  uint64_t version_ = 0;
  std::map<std::pair<v1::ResourceKind, std::string>, translate::ResourcePtr> resources_;
  std::map<model::ObjectKey, model::Status> statuses_;
};

}  // namespace cuttle::store
