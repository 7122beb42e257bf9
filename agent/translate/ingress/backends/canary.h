#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/translate/ingress/common/location.h"

// An Ingress with `canary` has no route. It takes a part of the traffic of its main Ingress's
// Service port.
namespace cuttle::translate::ingress {

struct Canary {
  const model::Object* ingress = nullptr;
  const model::IngressBackend* backend = nullptr;
};

// The oldest canary of the location's backend.
std::optional<Canary> FindCanary(const Location& location);

// Which requests a canary takes.
struct CanaryPolicy {
  explicit CanaryPolicy(const OptionReader& annotations);

  struct Choice {
    v1::ValueMatch header;
    bool to_canary = false;
  };

  // The first that fits a request decides, and otherwise the weight does.
  std::vector<Choice> choices;
  uint32_t weight = 0;
  uint32_t total = 100;
  // It has its main's affinity.
  bool sticky = true;
};

}  // namespace cuttle::translate::ingress
