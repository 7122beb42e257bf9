#pragma once

#include <vector>

#include "agent/publish/publisher.h"
#include "agent/server/controller.h"
#include "prometheus/collectable.h"

namespace cuttle::server {

// The agent's own metrics, read at each scrape on the admin thread. What it is given must outlive
// it.
class Metrics final : public prometheus::Collectable {
 public:
  // `controller` is null without Kubernetes.
  Metrics(const publish::Publisher& publisher, const Controller* controller, int restarts)
      : publisher_(publisher), controller_(controller), restarts_(restarts) {}

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  const publish::Publisher& publisher_;
  const Controller* controller_;
  const int restarts_;
};

}  // namespace cuttle::server
