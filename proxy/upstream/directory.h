#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proxy/io/list.h"
#include "proxy/io/resolver.h"
#include "proxy/upstream/balancer.h"

namespace cuttle::upstream {

// One thread's clusters for hosts that are named while a request is served: a filter's call-outs,
// and backends that a filter derives. Requests can choose these names, so all of it is bounded.
//
// An answer that has outlived its TTL is used once more while it is renewed, so a name in steady
// use never makes a request wait.
class Directory {
 public:
  static constexpr size_t kMaxEntries = 4096;
  static constexpr size_t kMaxLookups = 512;

  struct Target {
    // A DNS name, or an IP address without brackets.
    std::string host;
    uint16_t port = 0;
    bool http2 = false;
    bool tls = false;
    bool refuse_local = false;
    // PEM. Null for the system's.
    std::shared_ptr<const std::string> cas;

    friend bool operator==(const Target&, const Target&) = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const Target& t) {
      return Hash::combine(std::move(hash), t.host, t.port, t.http2, t.tls, t.refuse_local, t.cas);
    }
  };

  // It stops waiting when it is unlinked or destroyed.
  class Waiter : public io::Linked<Waiter> {
   public:
    virtual void OnFound(std::shared_ptr<Cluster> cluster) = 0;

   protected:
    Waiter() = default;
    ~Waiter() = default;
  };

  explicit Directory(Context& context);

  // Null means that `waiter` gets it later. A host that cannot be found, or may not be reached, has
  // a cluster with no endpoints.
  std::shared_ptr<Cluster> Find(const Target& target, Waiter& waiter);

  // The same for the snapshot's cluster with this alias. Never null.
  [[nodiscard]] std::shared_ptr<Cluster> FindAlias(std::string_view alias) const;

  io::Resolver& resolver() { return resolver_; }

  // Installs a snapshot's changes for this thread.
  void Apply(const std::vector<Change>& changes, const std::vector<std::string>& dns_servers);

  // Call it before the context stops.
  void Clear();

 private:
  struct Entry : io::Linked<Entry> {
    Target target;
    Settings settings;
    // Null until the first answer.
    std::shared_ptr<Cluster> cluster;
    std::vector<io::Address> addresses;
    io::Time expires = io::kNever;
    bool asking = false;
    io::List<Waiter> waiters;
  };

  Entry* Add(const Target& target);
  void Ask(Entry& entry);
  void OnAnswer(const Target& target, io::Resolver::Answer answer);
  void Install(Entry& entry, std::vector<io::Address> addresses);

  Context& context_;
  io::Resolver resolver_;
  std::vector<std::string> dns_servers_;
  const std::shared_ptr<Cluster> nowhere_;
  // The next to be forgotten comes first. An entry that is being looked up is not in it.
  io::List<Entry> by_use_;
  absl::flat_hash_map<Target, std::unique_ptr<Entry>> entries_;
  size_t lookups_ = 0;
  absl::flat_hash_map<std::string, std::shared_ptr<Cluster>> aliases_;
};

}  // namespace cuttle::upstream
