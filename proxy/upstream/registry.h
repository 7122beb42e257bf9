#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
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
// under stable keys: ejection records, breakers, active checks and DNS answers.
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
  };

  struct EndpointSet {
    bool present = false;
    bool refuse_local = false;
    std::vector<Target> targets;
    absl::btree_set<std::string> dns_names;
    absl::btree_set<std::string> clusters;
  };

  struct Entry {
    std::shared_ptr<Cluster> cluster;
    // Null once it has been removed. Those of `config`, unless they are newer.
    std::shared_ptr<const Settings> settings;
    std::vector<std::shared_ptr<Probe>> probes;
    std::shared_ptr<const Config> config;
  };

  void Replace(const std::string& name, EndpointSet next);
  [[nodiscard]] std::map<io::Address, const Target*> AddressesOf(const EndpointSet& set) const;
  std::shared_ptr<const Config> Build(Entry& entry);
  std::shared_ptr<Probe> ProbeFor(const Settings& settings, const io::Address& address);

  io::EventLoop& loop_;
  const int workers_;
  Names names_;
  absl::node_hash_map<std::string, Entry> entries_;
  absl::node_hash_map<std::string, EndpointSet> endpoint_sets_;
  std::set<std::string> changed_;

  // Routes own these, and clusters the probes.
  WeakMap<Cluster> clusters_;
  WeakMap<Probe> probes_;
};

}  // namespace cuttle::upstream
