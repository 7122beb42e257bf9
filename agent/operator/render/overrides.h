#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/operator/render/variant.h"

namespace cuttle::lifecycle {

// Whether only the operator may set this label or annotation.
bool IsReservedKey(std::string_view key);

// A dedicated gateway's objects as the user wants them. The only way to make one is to run the
// variant's modifier and then the overrides, so nothing that takes one can have skipped either.
class Overridden {
 public:
  // `parameters` are GatewayParameters, the weakest first. What is wrong with their overrides is
  // added to `faults`, and then the result must not be applied.
  Overridden(Draft draft, const Variant& variant, const std::vector<const Node*>& parameters,
             const Settings& settings, std::vector<std::string>& faults);

  const Draft* operator->() const { return &objects_; }

 private:
  Draft objects_;
};

}  // namespace cuttle::lifecycle
