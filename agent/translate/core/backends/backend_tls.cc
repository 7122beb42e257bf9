#include "agent/translate/core/backends/backend_tls.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/references.h"

namespace cuttle::translate {

using model::Kind;

BackendTls ResolveValidation(const model::Object& owner, const model::TlsValidation& validation,
                             std::string_view field, View& view, Problems& unresolved) {
  BackendTls tls{
      .hostname = validation.hostname, .dns_names = validation.dns_names, .uris = validation.uris};
  for (size_t i = 0; i < validation.cas.size(); ++i) {
    const Referrer from{owner, absl::StrCat(field, ".caCertificateRefs[", i, "]"),
                        "it vouches for no backend"};
    if (auto ca = ResolveCaBundle(from, validation.cas[i], "InvalidKind", view, unresolved)) {
      tls.cas.push_back(*std::move(ca));
    }
  }
  tls.usable = validation.cas.empty() || !tls.cas.empty();
  return tls;
}

const model::Object* FindTlsPolicy(const model::ObjectKey& service, std::string_view port_name,
                                   View& view) {
  for (const model::ObjectPtr& policy : view.DirectPoliciesOn(service, Kind::kBackendTlsPolicy)) {
    for (const model::PolicyTarget& target : policy->as<model::BackendTlsPolicy>().targets) {
      if (target.section == port_name && target.ref.Resolve(service.ns) == service) {
        return policy.get();
      }
    }
  }
  return nullptr;
}

const model::Object* FindStrayTlsPolicy(const model::Object& service, View& view) {
  const auto* spec = service.if_is<model::Service>();
  // Other backends' ports have no names.
  const auto ports = spec != nullptr ? std::span(spec->ports) : std::span<const model::Port>();
  for (const model::ObjectPtr& policy :
       view.DirectPoliciesOn(service.key, Kind::kBackendTlsPolicy)) {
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
