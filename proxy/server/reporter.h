#pragma once

#include <functional>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "cuttle/v1/discovery.pb.h"
#include "proxy/io/event_loop.h"
#include "proxy/telemetry/metrics.h"
#include "proxy/upstream/registry.h"

namespace cuttle::proxy {

// Tells an agent that asks for it which routes have traffic and which endpoints are unwell, for
// `cuttle explain` and the console. On the control thread.
class Reporter {
 public:
  Reporter(io::EventLoop& loop, const telemetry::Metrics& metrics,
           const upstream::Registry& clusters, std::function<void(v1::ProxyMessage)> send);

  void SetWanted(bool wanted);

 private:
  struct Totals {
    int64_t requests = 0;
    int64_t errors = 0;
  };

  v1::Report Take();
  void Send();

  io::EventLoop& loop_;
  const telemetry::Metrics& metrics_;
  const upstream::Registry& clusters_;
  const std::function<void(v1::ProxyMessage)> send_;
  io::Timer timer_;
  io::Time last_time_;
  absl::flat_hash_map<std::shared_ptr<const telemetry::RouteMeter>, Totals> last_totals_;
  bool last_was_empty_ = true;
};

}  // namespace cuttle::proxy
