#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "common/defaults.h"
#include "cuttle/v1/cluster.pb.h"
#include "proxy/io/duration.h"
#include "proxy/io/event_loop.h"
#include "proxy/telemetry/route_meter.h"
#include "proxy/tls/context.h"
#include "proxy/upstream/breaker.h"
#include "proxy/upstream/host_set.h"
#include "proxy/upstream/retry_budget.h"
#include "proxy/upstream/ring.h"

// What the control thread hands to workers for a cluster. It never changes; what does is reached
// through pointers that pass from one version to the next.
namespace cuttle::upstream {

// A snapshot's count, or `fallback` if that is unset.
inline uint32_t CountOr(uint32_t count, uint32_t fallback) { return count == 0 ? fallback : count; }

struct Settings {
  [[nodiscard]] bool http2() const { return cluster.protocol() == v1::Cluster::PROTOCOL_HTTP2; }
  [[nodiscard]] io::Duration connect_timeout() const {
    return io::DurationOr(cluster.connect_timeout(), defaults::kConnectTimeout);
  }

  // As the snapshot has it. The code that acts on a field reads it here, and applies its default.
  v1::Cluster cluster;
  std::shared_ptr<const tls::ClientContext> tls;
  std::shared_ptr<Breaker> breaker;
  // Null unless the cluster has one.
  std::shared_ptr<RetryBudget> retry_budget;
  telemetry::Label label;
  // The attribute of a request that holds the key to hash, or empty.
  std::string hash_attribute;
};

struct Config {
  Settings settings;
  std::shared_ptr<const HostSet> set;
  // Null unless the policy hashes.
  std::shared_ptr<const Ring> ring;
};

}  // namespace cuttle::upstream
