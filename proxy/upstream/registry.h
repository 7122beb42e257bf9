#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "common/weak_map.h"
#include "proxy/upstream/balancer.h"
#include "proxy/upstream/names.h"
#include "proxy/upstream/probe.h"

namespace cuttle::upstream {

// Joins clusters to their endpoints, on the control thread. It keeps what must outlive a version
// under stable keys: statistics of endpoints, breakers, active checks and DNS answers.
class Registry {
 public:
  // `on_dns_change` says that there are changes to take, which no update brought.
  Registry(io::EventLoop& loop, int workers, std::function<void()> on_dns_change);

  // The cluster need not exist yet.
  std::shared_ptr<Cluster> Find(const std::string& name);

  // A cluster with a problem is removed. An endpoint with one is left out.
  absl::Status SetCluster(const std::string& name, const v1::Cluster& cluster,
                          std::shared_ptr<const tls::ClientContext> tls);
  absl::Status SetEndpoints(const std::string& name, const v1::Endpoints& endpoints);
  void RemoveCluster(const std::string& name);
  void RemoveEndpoints(const std::string& name);
  void RemoveAll();

  std::vector<Change> TakeChanges();

  // Calls `visit(name, config)` for each cluster as the workers have it.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [name, entry] : entries_) {
      if (entry.config) visit(name, *entry.config);
    }
  }

  Names& names() { return names_; }

 private:
  struct Target {
    io::Address address;  // For a DNS name, only the port.
    std::string dns_name;
    uint32_t weight = 1;
    Distance distance = Distance::kElsewhere;
  };

  struct EndpointSet {
    bool present = false;
    bool refuse_local = false;
    // Changes whenever its addresses may have.
    uint64_t revision = 0;
    std::vector<Target> targets;
    absl::btree_set<std::string> dns_names;
    absl::btree_set<std::string> clusters;
  };

  // What the clusters share that reach the same endpoints in the same way.
  struct Members {
    // Of the endpoint set, when the rest was made.
    uint64_t revision = 0;
    std::shared_ptr<const HostSet> set;
    std::vector<std::shared_ptr<Probe>> probes;
    // Null until a cluster hashes.
    std::shared_ptr<const Ring> ring;
  };

  struct Entry {
    std::shared_ptr<Cluster> cluster;
    // Null once it has been removed. Those of `config`, unless they are newer.
    std::shared_ptr<const Settings> settings;
    std::shared_ptr<Members> members;
    std::shared_ptr<const Config> config;
  };

  void Replace(const std::string& name, EndpointSet next);
  [[nodiscard]] std::map<io::Address, const Target*> AddressesOf(const EndpointSet& set) const;
  std::shared_ptr<const Config> Build(const std::string& name, Entry& entry);
  Members MakeMembers(const Settings& settings, const EndpointSet& set,
                      std::span<const Host> before);
  std::shared_ptr<Probe> ProbeFor(const Settings& settings, const io::Address& address);

  io::EventLoop& loop_;
  const int workers_;
  const Locality locality_ = Locality::FromEnvironment();
  uint64_t last_revision_ = 0;
  Names names_;
  absl::node_hash_map<std::string, Entry> entries_;
  absl::node_hash_map<std::string, EndpointSet> endpoint_sets_;
  std::set<std::string> changed_;
  // Kept during TakeChanges: what one cluster drops and another takes up must not start afresh.
  std::vector<std::shared_ptr<Members>> dropped_;

  // Routes own the clusters, entries the members, and members the rest.
  WeakMap<Cluster> clusters_;
  WeakMap<Members> members_;
  WeakMap<Ring> rings_;
  WeakMap<Probe> probes_;
};

}  // namespace cuttle::upstream
