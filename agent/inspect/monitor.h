#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "agent/inspect/journal.h"
#include "agent/reconcile/batch.h"
#include "cuttle/v1/discovery.pb.h"
#include "prometheus/collectable.h"
#include "prometheus/counter.h"
#include "prometheus/histogram.h"

namespace cuttle::inspect {

// One proxy's last report.
struct ProxyReport {
  std::string dedicated_to;
  std::shared_ptr<const v1::Report> report;
};

// Listens to the reconciler and the proxies, and keeps what metrics and Inspect need of that.
// Any thread may use it, and no call waits for long.
class Monitor final : public prometheus::Collectable {
 public:
  Monitor();

  void OnBatch(const reconcile::Batch& batch);
  // `proxy` names a stream.
  void OnMessage(uint64_t proxy, const std::string& dedicated_to, const v1::ProxyMessage& message);
  void OnDisconnect(uint64_t proxy);

  [[nodiscard]] const Journal& journal() const { return journal_; }
  // Only those that are recent: a proxy with nothing to say sends none.
  [[nodiscard]] std::vector<ProxyReport> Reports() const;

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  struct Proxy {
    uint64_t applied = 0;
    ProxyReport latest;
    Journal::Time reported;
  };

  void OnAck(Proxy& proxy, bool dedicated, uint64_t version);

  Journal journal_;
  prometheus::Histogram reconcile_seconds_;
  prometheus::Histogram propagation_seconds_;
  prometheus::Counter nacks_;

  mutable std::mutex mutex_;
  std::map<uint64_t, Proxy> proxies_;
};

}  // namespace cuttle::inspect
