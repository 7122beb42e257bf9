#include "agent/translate/ingress/backends/backends.h"

#include "agent/translate/ingress/common/service.h"

namespace cuttle::translate::ingress {

void AddBackends(Location& location) {
  if (location.backend == nullptr)
    return location.rule.rule.set_builtin(v1::Rule::BUILTIN_NOT_FOUND);
  const Referrer from{location.ingress, location.field, "its requests get 503"};
  const model::ObjectKey service{model::Kind::kService, location.ingress.key.ns,
                                 location.backend->service};
  location.rule.backends.push_back(ServiceBackend(from, service, location.backend->port,
                                                  location.view, location.rule.unresolved));
}

std::vector<RuleForm> SplitByBackend(Location& location) { return {std::move(location.rule)}; }

}  // namespace cuttle::translate::ingress
