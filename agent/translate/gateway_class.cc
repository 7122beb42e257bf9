#include "agent/translate/gateway_class.h"

#include "absl/strings/str_cat.h"

namespace cuttle::translate {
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
  Problems problems =
      UnsupportedIn(gateway_class, "", "Unsupported", "No Gateway of this class is served.");
  if (const auto& parameters = gateway_class.as<model::GatewayClass>().parameters) {
    problems.push_back({"InvalidParameters",
                        absl::StrCat("spec.parametersRef: the kind ", parameters->QualifiedKind(),
                                     " is not supported, so no Gateway of this class is served. "
                                     "Remove the reference.")});
  }
  return problems;
}

std::optional<model::Status> TranslateGatewayClass(const model::Object& gateway_class) {
  if (gateway_class.as<model::GatewayClass>().controller != model::kControllerName) {
    return std::nullopt;
  }
  model::Status status = gateway_class.EmptyStatus();
  status.conditions.push_back(Verdict(kAccepted, CheckGatewayClass(gateway_class)));
  status.supported_features.assign(std::begin(kFeatures), std::end(kFeatures));
  return status;
}

}  // namespace cuttle::translate
