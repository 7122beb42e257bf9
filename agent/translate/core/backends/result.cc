#include "agent/translate/core/backends/result.h"

namespace cuttle::translate {

model::Status StatusPerGateway(const BackendResult& result,
                               const std::vector<model::ObjectKey>& gateways) {
  model::Status status = result.status;
  for (const model::ObjectKey& gateway : gateways) {
    if (status.parents.size() == kMaxAncestors) break;
    status.parents.push_back(
        {{std::string(model::kGatewayGroup), "Gateway", gateway.ns, gateway.name},
         result.conditions});
  }
  if (gateways.empty()) status.notes = Complaints({.conditions = result.conditions});
  return status;
}

}  // namespace cuttle::translate
