#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cuttle/v1/cluster.pb.h"
#include "proxy/io/address.h"
#include "proxy/io/duration.h"
#include "proxy/io/event_loop.h"
#include "proxy/telemetry/route_meter.h"
#include "proxy/tls/context.h"
#include "proxy/upstream/breaker.h"

// What the control thread hands to workers for a cluster. It never changes; what does is reached
// through pointers that pass from one version to the next.
namespace cuttle::upstream {

// A snapshot's count, or `fallback` if that is unset.
inline uint32_t CountOr(uint32_t count, uint32_t fallback) { return count == 0 ? fallback : count; }

// What traffic has shown of an endpoint, shared by all workers. While all is well it is only read.
class Record {
 public:
  [[nodiscard]] bool ejected(io::Time now) const { return now < ejected_until_.load(kRelaxed); }

  void Succeeded() {
    if (failures_.load(kRelaxed) != 0) failures_.store(0, kRelaxed);
    if (ejections_.load(kRelaxed) != 0) ejections_.store(0, kRelaxed);
  }

  // Returns whether this failure ejected it.
  bool Failed(const v1::Ejection& ejection, io::Time now);

 private:
  static constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

  std::atomic<uint32_t> failures_ = 0;
  std::atomic<uint32_t> ejections_ = 0;
  std::atomic<io::Time> ejected_until_ = io::Time::min();
};

struct Host {
  io::Address address;
  // StableHash of the address. It is what an affinity token holds.
  uint64_t id = 0;
  uint32_t weight = 1;
  std::shared_ptr<Record> record;
  // The verdict of its active check, if it has one.
  std::shared_ptr<const std::atomic<bool>> healthy;
  // Its own, if the cluster asks for that.
  std::shared_ptr<Breaker> breaker;
  // What to send as Host. Empty: the request's own.
  std::string authority;
};

struct Settings {
  [[nodiscard]] bool http2() const { return cluster.protocol() == v1::Cluster::PROTOCOL_HTTP2; }
  [[nodiscard]] io::Duration connect_timeout() const {
    return io::DurationOr(cluster.connect_timeout(), std::chrono::seconds(5));
  }

  // As the snapshot has it. The code that acts on a field reads it here, and applies its default.
  v1::Cluster cluster;
  std::shared_ptr<const tls::ClientContext> tls;
  std::shared_ptr<Breaker> breaker;
  telemetry::Label label;
};

struct Config {
  struct Point {
    uint64_t position;
    uint32_t host;
  };

  Config(Settings settings, std::vector<Host> hosts);

  Settings settings;
  // In the order of their ids.
  std::vector<Host> hosts;
  // For hashing, in the order of position. A host's points depend on it alone, so adding or
  // removing one moves only its own share of the keys.
  std::vector<Point> ring;
};

}  // namespace cuttle::upstream
