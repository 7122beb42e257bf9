#include "agent/translate/core/trust.h"

#include <algorithm>

#include "agent/model/static_config.h"

namespace cuttle::translate {

bool IsTrusted(std::string_view ns, View& view) {
  return ns == view.options().own_namespace ||
         std::ranges::count(view.config().trust.trusted_namespaces, ns) > 0;
}

bool IsTrusted(const model::Object& object, View& view) {
  if (object.origin == model::Origin::kFile || IsTrusted(object.key.ns, view)) return true;
  // The administrator has named it in the config file.
  const auto& [ns, name] = view.config().ingress.config_map;
  return object.key.kind == model::Kind::kConfigMap && object.key.ns == ns &&
         object.key.name == name;
}

bool MayUseEdge(const model::Object& object, View& view) {
  const auto& namespaces = view.config().trust.edge_namespaces;
  if (!namespaces) return IsTrusted(object, view);
  return object.origin == model::Origin::kFile || std::ranges::count(*namespaces, "*") > 0 ||
         std::ranges::count(*namespaces, object.key.ns) > 0;
}

}  // namespace cuttle::translate
