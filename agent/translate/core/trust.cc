#include "agent/translate/core/trust.h"

#include <algorithm>

#include "agent/model/static_config.h"

namespace cuttle::translate {

bool IsTrusted(std::string_view ns, View& view) {
  return ns == view.options().own_namespace ||
         std::ranges::count(view.config().trust.trusted_namespaces, ns) > 0;
}

bool IsTrusted(const model::Object& object, View& view) {
  return object.origin == model::Origin::kFile || IsTrusted(object.key.ns, view);
}

bool MayUseEdge(const model::Object& object, View& view) {
  const auto& namespaces = view.config().trust.edge_namespaces;
  if (!namespaces) return IsTrusted(object, view);
  return object.origin == model::Origin::kFile || std::ranges::count(*namespaces, "*") > 0 ||
         std::ranges::count(*namespaces, object.key.ns) > 0;
}

}  // namespace cuttle::translate
