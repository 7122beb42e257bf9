#include "agent/operator/controller/operator.h"

#include <utility>

#include "agent/operator/render/components.h"

namespace cuttle::lifecycle {
namespace {

Cache WatchAll(kube::Cluster& cluster, const Settings& settings) {
  Kinds read;
  Kinds written;
  for (const Component& component : AllComponents()) {
    read.merge(Controller::KindsOf(component));
    written.insert(component.writes.begin(), component.writes.end());
  }
  return {cluster, settings, read, written};
}

}  // namespace

Operator::Operator(kube::Config cluster, Settings settings)
    : settings_(std::move(settings)),
      cluster_(std::move(cluster)),
      cache_(WatchAll(cluster_, settings_)),
      elector_(cluster_, settings_.ns, "cuttle-operator") {
  for (Component& component : AllComponents()) {
    controllers_.emplace_back(std::move(component), settings_, cluster_, cache_,
                              [this] { return elector_.leading(); });
  }
}

}  // namespace cuttle::lifecycle
