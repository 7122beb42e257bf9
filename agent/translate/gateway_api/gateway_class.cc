#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/model/gateway_parameters.h"
#include "agent/translate/gateway_api/gateway_api.h"
#include "re2/re2.h"

namespace cuttle::translate::gateway_api {
namespace {

// Sorted, as the specification asks.
constexpr std::string_view kFeatures[] = {
    "BackendTLSPolicy",
    "BackendTLSPolicySANValidation",
    "ClusterTrustBundle",
    "GRPCRoute",
    "GRPCRouteNamedRouteRule",
    "GRPCRouteRequestHeaderModifier",
    "Gateway",
    "GatewayAddressEmpty",
    "GatewayAddressRoutability",
    "GatewayAddressRoutabilityCluster",
    "GatewayBackendClientCertificate",
    "GatewayFrontendClientCertificateValidation",
    "GatewayFrontendClientCertificateValidationInsecureFallback",
    "GatewayHTTPListenerIsolation",
    "GatewayHTTPSListenerDetectMisdirectedRequests",
    "GatewayInfrastructure",
    "GatewayListenerFilters",
    "GatewayPort8080",
    "GatewayRouteHostnameIntersectionPrecedence",
    "GatewayStaticAddresses",
    "HTTPRoute",
    "HTTPRoute303RedirectStatusCode",
    "HTTPRoute307RedirectStatusCode",
    "HTTPRoute308RedirectStatusCode",
    "HTTPRouteBackendProtocolH2C",
    "HTTPRouteBackendProtocolWebSocket",
    "HTTPRouteBackendRequestHeaderModification",
    "HTTPRouteBackendTimeout",
    "HTTPRouteBackendURLRewrite",
    "HTTPRouteCORS",
    "HTTPRouteDestinationPortMatching",
    "HTTPRouteExternalAuth",
    "HTTPRouteExternalAuthForwardBody",
    "HTTPRouteExternalAuthHTTP",
    "HTTPRouteHostRewrite",
    "HTTPRouteMethodMatching",
    "HTTPRouteNamedRouteRule",
    "HTTPRouteParentRefPort",
    "HTTPRoutePathRedirect",
    "HTTPRoutePathRewrite",
    "HTTPRoutePortRedirect",
    "HTTPRouteQueryParamMatching",
    "HTTPRouteRequestMirror",
    "HTTPRouteRequestMultipleMirrors",
    "HTTPRouteRequestPercentageMirror",
    "HTTPRouteRequestTimeout",
    "HTTPRouteResponseHeaderModification",
    "HTTPRouteRetryCodes",
    "HTTPRouteRetryConnectionError",
    "HTTPRouteSchemeRedirect",
    "ListenerSet",
    "ReferenceGrant",
    "TCPRoute",
    "TLSRoute",
    "TLSRouteModeMixed",
    "TLSRouteModeTerminate",
    "UDPRoute",
};

// A name that no bundle can have tells whether the cluster has the kind at all.
bool HasTrustBundles(View& view) {
  const model::ObjectKey none{model::Kind::kClusterTrustBundle, "", ""};
  return !view.IsAwaited(none) && view.Refusal(none).empty();
}

// Says which release of Gateway API the cluster's CRDs are from. Nothing without a cluster. Other
// releases are served as far as they are understood.
std::optional<model::Condition> SupportedVersion(View& view) {
  static const LazyRE2 kSupported = {R"(v1\.[4-7]\.\d+)"};
  constexpr std::string_view kType = "SupportedVersion";
  std::set<std::string> versions;
  for (const model::KindInfo& kind : model::AllKinds()) {
    if (kind.group != model::kGatewayGroup) continue;
    const model::ObjectKey key{model::Kind::kCrd, "", absl::StrCat(kind.plural, ".", kind.group)};
    const bool awaited = view.IsAwaited(key);
    const model::Object* crd = view.Get(key);
    if (awaited || (crd == nullptr && !view.Refusal(key).empty())) {
      return model::Condition{
          std::string(kType), model::Condition::State::kUnknown, std::string(kPending),
          awaited ? "" : absl::StrCat("The CRDs cannot be read: ", view.Refusal(key))};
    }
    if (crd == nullptr) continue;
    const std::string& version = crd->as<model::Crd>().bundle_version;
    versions.insert(version.empty() ? "an unnamed release" : version);
  }
  if (versions.empty()) return std::nullopt;
  const bool supported = std::ranges::all_of(
      versions, [](const std::string& version) { return RE2::FullMatch(version, *kSupported); });
  return Report(
      kType, supported,
      {{supported ? std::string(kType) : "UnsupportedVersion",
        absl::StrCat("The cluster has the CRDs of Gateway API ", absl::StrJoin(versions, " and "),
                     ". Cuttle supports v1.4 to v1.7.")}});
}

}  // namespace

Problems CheckGatewayClass(const model::Object& gateway_class) {
  return UnsupportedIn(gateway_class, "", "Unsupported", "No Gateway of this class is served.");
}

std::optional<model::Status> TranslateGatewayClass(const model::Object& gateway_class, View& view) {
  if (gateway_class.as<model::GatewayClass>().controller != model::kControllerName) {
    return std::nullopt;
  }
  model::Status status = gateway_class.EmptyStatus();
  Problems problems = CheckGatewayClass(gateway_class);
  const auto find = [&view](const model::ObjectKey& key) { return view.Get(key); };
  for (const std::string& fault : model::ResolveClassParameters(gateway_class, find).faults) {
    problems.push_back({"InvalidParameters", fault});
  }
  status.conditions.push_back(Verdict(kAccepted, problems));
  status.supported_features.assign(std::begin(kFeatures), std::end(kFeatures));
  if (!HasTrustBundles(view)) std::erase(status.supported_features, "ClusterTrustBundle");
  if (std::optional<model::Condition> version = SupportedVersion(view)) {
    status.conditions.push_back(*std::move(version));
  }
  return status;
}

}  // namespace cuttle::translate::gateway_api
