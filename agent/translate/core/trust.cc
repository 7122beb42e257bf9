#include "agent/translate/core/trust.h"

#include <algorithm>

#include "absl/strings/strip.h"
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

bool IsInReach(std::string_view ns, View& view) {
  if (!ns.starts_with("kube-") && ns != "cuttle-system" && ns != view.options().own_namespace) {
    return true;
  }
  return std::ranges::any_of(
      view.config().trust.convention_system_namespaces, [&](std::string_view allowed) {
        return absl::ConsumeSuffix(&allowed, "*") ? ns.starts_with(allowed) : ns == allowed;
      });
}

bool IsLocal(const std::string& host) {
  const std::optional<std::string> canonical = model::CanonicalIp(host);
  if (!canonical) return host == "localhost";
  const std::string_view ip = absl::StripPrefix(*canonical, "::ffff:");
  return ip.starts_with("127.") || ip.starts_with("169.254.") || ip == "0.0.0.0" || ip == "::" ||
         ip == "::1" || ip.starts_with("fe80:");
}

}  // namespace cuttle::translate
