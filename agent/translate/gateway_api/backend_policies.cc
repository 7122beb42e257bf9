#include <algorithm>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/references.h"
#include "agent/translate/gateway_api/gateway_api.h"

namespace cuttle::translate::gateway_api {
namespace {

std::optional<Problem> CheckTarget(const Referrer& from, const model::PolicyTarget& target,
                                   View& view) {
  const std::optional<model::ObjectKey> key = target.ref.Resolve(from.object.key.ns);
  if (!key || key->kind != model::Kind::kService) {
    return from.WrongKind("Invalid", target.ref, "Name a Service.");
  }
  const model::Object* service = view.Get(*key);
  if (service == nullptr) {
    return from.NotFound("TargetNotFound", *key);
  }
  const std::vector<model::Port>& ports = service->as<model::Service>().ports;
  if (!target.section.empty() &&
      std::ranges::find(ports, target.section, &model::Port::name) == ports.end()) {
    return from.Fail("TargetNotFound",
                     absl::StrCat(key->ToString(), " has no port named ", target.section),
                     "Correct the sectionName.");
  }
  const model::Object* first = FindTlsPolicy(*key, target.section, view);
  if (first != nullptr && first->key != from.object.key) {
    return from.Fail("Conflicted",
                     absl::StrCat(first->key.ToString(), " comes first with the same target"),
                     "Remove one of the two.");
  }
  return std::nullopt;
}

}  // namespace

BackendTlsResult TranslateBackendTlsPolicy(const model::Object& policy, View& view) {
  const auto& spec = policy.as<model::BackendTlsPolicy>();
  BackendTlsResult result{
      .tls = {.hostname = spec.hostname, .dns_names = spec.dns_names, .uris = spec.uris},
      .status = policy.EmptyStatus()};

  Problems refused = UnsupportedIn(policy, "", "Invalid", "Requests to the targets get 500.");
  Problems unresolved;
  for (size_t i = 0; i < spec.cas.size(); ++i) {
    const Referrer from{policy, absl::StrCat("spec.validation.caCertificateRefs[", i, "]"),
                        "it vouches for no backend"};
    if (auto ca = ResolveCaBundle(from, spec.cas[i], "InvalidKind", view, unresolved)) {
      result.tls.cas.push_back(*std::move(ca));
    }
  }
  if (!spec.cas.empty() && result.tls.cas.empty()) {
    refused.push_back({"NoValidCACertificate",
                       "No CA can be used, so requests to the policy's targets get 500. The "
                       "ResolvedRefs condition says why."});
  }
  result.tls.usable = refused.empty();

  for (size_t i = 0; i < spec.targets.size(); ++i) {
    const Referrer from{policy, absl::StrCat("spec.targetRefs[", i, "]"),
                        "the policy does not apply to it"};
    if (auto problem = CheckTarget(from, spec.targets[i], view)) refused.push_back(*problem);
  }
  result.conditions = {Verdict(kAccepted, refused), Verdict(kResolvedRefs, unresolved)};

  for (const model::ParentRef& ancestor : spec.recorded_ancestors) {
    const model::ObjectKey gateway{model::Kind::kGateway, ancestor.ns, ancestor.name};
    if (MayBeForeign(gateway, view)) result.status.foreign_parents.push_back(ancestor);
  }
  return result;
}

model::Status BackendTlsPolicyStatus(const BackendTlsResult& result,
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

}  // namespace cuttle::translate::gateway_api
