#include "agent/operator/render/components.h"

#include "agent/operator/render/variant.h"

namespace cuttle::lifecycle {

std::vector<Component> AllComponents() {
  std::vector<Component> components = {Certificates(), DedicatedGateways(), EdgeService()};
  for (const Variant& variant : Variants()) {
    for (const Component& own : variant.components) {
      components.emplace_back(own).render = [&variant, &own](const Inputs& inputs) -> Plan {
        if (inputs.variant == &variant) return own.render(inputs);
        // A misspelt name is no reason to delete anything.
        return {.units = {{.owner = &inputs.installation, .partial = inputs.variant == nullptr}},
                .enabled = false};
      };
    }
  }
  return components;
}

}  // namespace cuttle::lifecycle
