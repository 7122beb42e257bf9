// BackendTLSPolicy and XBackendTrafficPolicy.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/backends/traffic.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/gateway_api/gateway_api.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate::gateway_api {
namespace {

using model::Kind;

// The policy of this kind that holds for a backend, or a port of it. Null if there is none.
const model::Object* FindWinner(Kind kind, const model::ObjectKey& backend,
                                std::string_view section, View& view) {
  return kind == Kind::kBackendTlsPolicy ? FindTlsPolicy(backend, section, view)
                                         : FindBackendTrafficPolicy(backend, view);
}

std::optional<Problem> CheckTarget(const Referrer& from, const model::PolicyTarget& target,
                                   View& view) {
  const std::optional<model::ObjectKey> key = target.ref.Resolve(from.object.key.ns);
  if (!key || (key->kind != Kind::kService && key->kind != Kind::kBackend &&
               key->kind != Kind::kInferencePool)) {
    return from.WrongKind(kInvalid, target.ref, "Name a Service, an XBackend or an InferencePool.");
  }
  const model::Object* backend = view.Get(*key);
  if (backend == nullptr) return from.NotFound("TargetNotFound", *key);
  const auto* service = backend->if_is<model::Service>();
  if (!target.section.empty() &&
      (service == nullptr ||
       std::ranges::count(service->ports, target.section, &model::Port::name) == 0)) {
    return from.Fail("TargetNotFound",
                     absl::StrCat(key->ToString(), " has no port named ", target.section),
                     "Correct the sectionName.");
  }
  const Kind kind = from.object.key.kind;
  if (const auto* own = backend->if_is<model::XBackend>();
      own != nullptr && own->tls && kind == Kind::kBackendTlsPolicy) {
    return from.Fail("Conflicted", key->ToString() + " has a spec.tls of its own",
                     "Remove one of the two.");
  }
  const model::Object* first = FindWinner(kind, *key, target.section, view);
  if (first != nullptr && model::Precedes(*first, from.object)) {
    return from.Fail("Conflicted",
                     absl::StrCat(first->key.ToString(), " comes first with the same target"),
                     "Remove one of the two.");
  }
  return std::nullopt;
}

void CheckTargets(const model::Object& policy, View& view, Problems& refused) {
  const std::span<const model::PolicyTarget> targets = model::PolicyTargetsOf(&policy);
  for (size_t i = 0; i < targets.size(); ++i) {
    const Referrer from{policy, absl::StrCat("spec.targetRefs[", i, "]"),
                        "the policy does not apply to it"};
    if (auto problem = CheckTarget(from, targets[i], view)) refused.push_back(*std::move(problem));
  }
}

}  // namespace

BackendResult TranslateBackendTlsPolicy(const model::Object& policy, View& view) {
  const auto& spec = policy.as<model::BackendTlsPolicy>();
  Problems refused = UnsupportedIn(policy, "", kInvalid, "Requests to the targets get 500.");
  Problems unresolved;
  BackendTls tls = ResolveValidation(policy, spec.validation, "spec.validation", view, unresolved);
  if (!tls.usable) {
    refused.push_back({"NoValidCACertificate",
                       "No CA can be used, so requests to the policy's targets get 500. The "
                       "ResolvedRefs condition says why."});
  }
  tls.usable = refused.empty();
  CheckTargets(policy, view, refused);
  return {std::move(tls),
          StatusBesideOthers(policy, spec.recorded_ancestors, view),
          {Verdict(kAccepted, refused), Verdict(kResolvedRefs, unresolved)}};
}

BackendResult TranslateBackendTrafficPolicy(const model::Object& policy, View& view) {
  const auto& spec = policy.as<model::BackendTrafficPolicy>();
  Problems refused = UnsupportedIn(policy, "", kInvalid, "The policy does not apply.");
  if (spec.session) {
    Check(routing::ValidateAffinity(ToAffinity(*spec.session, policy.key)),
          "spec.sessionPersistence", "the policy does not apply", refused);
  }
  CheckTargets(policy, view, refused);
  return {.status = StatusBesideOthers(policy, spec.recorded_ancestors, view),
          .conditions = {Verdict(kAccepted, refused)}};
}

}  // namespace cuttle::translate::gateway_api
