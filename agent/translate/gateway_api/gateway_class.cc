#include "agent/model/gateway_parameters.h"
#include "agent/translate/gateway_api/gateway_api.h"

namespace cuttle::translate::gateway_api {
namespace {

// Sorted, as the specification asks.
constexpr std::string_view kFeatures[] = {
    "BackendTLSPolicy",
    "BackendTLSPolicySANValidation",
    "GRPCRoute",
    "GRPCRouteNamedRouteRule",
    "Gateway",
    "GatewayAddressEmpty",
    "GatewayBackendClientCertificate",
    "GatewayFrontendClientCertificateValidation",
    "GatewayFrontendClientCertificateValidationInsecureFallback",
    "GatewayHTTPListenerIsolation",
    "GatewayHTTPSListenerDetectMisdirectedRequests",
    "GatewayInfrastructurePropagation",
    "GatewayPort8080",
    "GatewayStaticAddresses",
    "HTTPRoute",
    "HTTPRoute303RedirectStatusCode",
    "HTTPRoute307RedirectStatusCode",
    "HTTPRoute308RedirectStatusCode",
    "HTTPRouteBackendProtocolH2C",
    "HTTPRouteBackendProtocolWebSocket",
    "HTTPRouteBackendRequestHeaderModification",
    "HTTPRouteBackendTimeout",
    "HTTPRouteCORS",
    "HTTPRouteDestinationPortMatching",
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
    "HTTPRouteRetry",
    "HTTPRouteRetryBackendTimeout",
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
  return status;
}

}  // namespace cuttle::translate::gateway_api
