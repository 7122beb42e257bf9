#include "agent/translate/core/backends/backend_tls.h"

#include <algorithm>

namespace cuttle::translate {

const model::Object* FindTlsPolicy(const model::ObjectKey& service, std::string_view port_name,
                                   View& view) {
  for (const model::ObjectPtr& policy : view.PoliciesOf(service)) {
    for (const model::PolicyTarget& target : policy->as<model::BackendTlsPolicy>().targets) {
      if (target.section == port_name && target.ref.Resolve(service.ns) == service) {
        return policy.get();
      }
    }
  }
  return nullptr;
}

const model::Object* FindStrayTlsPolicy(const model::Object& service, View& view) {
  const std::vector<model::Port>& ports = service.as<model::Service>().ports;
  for (const model::ObjectPtr& policy : view.PoliciesOf(service.key)) {
    for (const model::PolicyTarget& target : policy->as<model::BackendTlsPolicy>().targets) {
      if (target.ref.Resolve(service.key.ns) == service.key && !target.section.empty() &&
          std::ranges::count(ports, target.section, &model::Port::name) == 0) {
        return policy.get();
      }
    }
  }
  return nullptr;
}

}  // namespace cuttle::translate
