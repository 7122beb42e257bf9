// XBackend and InferencePool.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/backends/destinations.h"
#include "agent/translate/core/backends/static_cluster.h"
#include "agent/translate/core/backends/traffic.h"
#include "agent/translate/core/references.h"
#include "agent/translate/gateway_api/gateway_api.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate::gateway_api {
namespace {

using Protocol = BackendObject::Protocol;

constexpr std::string_view kUnreachable = "it cannot be reached";
constexpr std::string_view kNotReached = "It cannot be reached.";

// MCP and WebSocket are HTTP to a proxy, and TCP says nothing of what a route carries over it.
Protocol ProtocolOf(std::string_view name) {
  if (name == "HTTP2" || name == "H2C" || name == "GRPC") return Protocol::kHttp2;
  return name == "HTTP11" || name == "WSS" ? Protocol::kHttp1 : Protocol::kAny;
}

// The pods are not asked for here, but by the routes that lead to the backend.
void CheckPods(const model::Object& object, View& view, BackendObject& backend,
               Problems& unresolved) {
  const std::string_view refusal = view.Refusal(model::PodsKey(object.key.ns));
  if (refusal.empty()) return;
  backend.pods_unknown = true;
  unresolved.push_back(
      {"PodsUnreadable",
       absl::StrCat("Pods cannot be listed (", refusal,
                    "), so it has no endpoints. Let Cuttle list and watch the pods of this "
                    "namespace: see the chart's rbac.pods.")});
}

std::optional<Problem> CheckPicker(const model::Object& pool, const model::EndpointPicker& picker,
                                   View& view) {
  constexpr std::string_view kReason = "InvalidExtensionRef";
  const Referrer from{pool, "spec.endpointPickerRef",
                      picker.fail_open ? "Cuttle picks the endpoints" : "requests get 500"};
  const std::optional<model::ObjectKey> key = picker.service.Resolve(pool.key.ns);
  if (!key || key->kind != model::Kind::kService) {
    return from.WrongKind(kReason, picker.service, "Name a Service.");
  }
  const model::Object* object = view.Get(*key);
  if (object == nullptr) return from.NotFound(kReason, *key);
  const auto& service = object->as<model::Service>();
  if (!service.external_name.empty()) {
    return from.Fail(kReason, key->ToString() + " is an ExternalName",
                     "Name a Service that selects the picker's pods.");
  }
  if (std::ranges::count(service.ports, picker.port, &model::Port::number) == 0) {
    return from.Fail(kReason, absl::StrCat(key->ToString(), " has no port ", picker.port),
                     "Give the Service's port, not its targetPort.");
  }
  return std::nullopt;
}

}  // namespace

BackendResult TranslateBackend(const model::Object& backend, View& view) {
  const auto& spec = backend.as<model::XBackend>();
  BackendObject form{.hostname = spec.hostname,
                     .selector = spec.selector,
                     .ports = {spec.port},
                     .protocol = ProtocolOf(spec.protocol),
                     .session = spec.session};
  Problems refused = UnsupportedIn(backend, "", kInvalid, kNotReached);
  Problems unresolved;
  if (const Referrer from{backend, "spec.externalHostname.hostname", kUnreachable};
      spec.hostname.empty()) {
    CheckPods(backend, view, form, unresolved);
  } else if (Check(CheckNotLocal(backend, spec.hostname), from.field, kUnreachable, refused)) {
    if (auto problem = CheckDestination(from, spec.hostname, view)) refused.push_back(*problem);
  }
  if (spec.session) {
    Check(routing::ValidateAffinity(ToAffinity(*spec.session, backend.key)),
          "spec.sessionPersistence", kUnreachable, refused);
  }

  bool tls_usable = true;
  if (spec.tls) {
    form.tls = ResolveValidation(backend, *spec.tls, "spec.tls.validation", view, unresolved);
    tls_usable = form.tls->usable;
  }
  if (spec.client_certificate) {
    std::optional<KeyPair> pair =
        ResolveKeyPair({backend, "spec.tls.clientCertificateRef", kUnreachable},
                       *spec.client_certificate, "InvalidClientCertificateRef", view, unresolved);
    if (pair) form.client_certificate = std::move(pair->secret);
    tls_usable &= pair.has_value();
  }
  if (!tls_usable) {
    refused.push_back({std::string(kInvalid),
                       "Its TLS cannot be set up, so it cannot be reached. The ResolvedRefs "
                       "condition says why."});
  }
  form.usable = refused.empty();
  return {std::move(form),
          StatusBesideOthers(backend, spec.recorded_ancestors, view),
          {Verdict(kAccepted, refused), Verdict(kResolvedRefs, unresolved)}};
}

BackendResult TranslateInferencePool(const model::Object& pool, View& view) {
  const auto& spec = pool.as<model::InferencePool>();
  const Problems refused = UnsupportedIn(pool, "", "NotSupportedByParent", kNotReached);
  BackendObject form{.usable = refused.empty() && !spec.ports.empty(),
                     .selector = spec.selector,
                     .ports = spec.ports,
                     .protocol = spec.h2c ? Protocol::kHttp2 : Protocol::kHttp1,
                     .picker = spec.picker,
                     .is_pool = true};
  Problems unresolved;
  if (auto problem = spec.picker ? CheckPicker(pool, *spec.picker, view) : std::nullopt) {
    unresolved.push_back(*std::move(problem));
    form.usable &= spec.picker->fail_open;
    form.picker.reset();
  }
  CheckPods(pool, view, form, unresolved);
  return {std::move(form),
          StatusBesideOthers(pool, spec.recorded_ancestors, view),
          {Verdict(kAccepted, refused), Verdict(kResolvedRefs, unresolved)}};
}

}  // namespace cuttle::translate::gateway_api
