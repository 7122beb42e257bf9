#pragma once

#include <string_view>

// The names by which the agent, its proxies and the operator find and know each other.
namespace cuttle::model {

// The DNS name in a certificate says which end of the discovery stream it is for.
inline constexpr std::string_view kAgentName = "cuttle-agent";
inline constexpr std::string_view kProxyName = "cuttle-proxy";

// Dedicated proxies dial the Service kAgentName here, with a token for this audience.
inline constexpr int kDedicatedPort = 9905;
inline constexpr std::string_view kTokenAudience = "cuttle.dev/discovery";

// On a dedicated gateway's pods and Service, from which Kubernetes copies it to the EndpointSlices.
inline constexpr std::string_view kProxiesLabel = "cuttle.dev/proxies";

// A listener has this condition, whether true or not, while it needs its port on UDP for HTTP/3. So
// the operator reads no policies, and opens only what the agent has granted.
inline constexpr std::string_view kHttp3Condition = "cuttle.dev/HTTP3";

// The edge pod keeps these TCP ports for itself: admin, Inspect, discovery and the like.
constexpr bool IsOwnPort(int port) { return port >= 9901 && port <= 9909; }

// In Cuttle's namespace: the agents' tls.crt, tls.key and ca.crt, and the same ca.crt for proxies.
inline constexpr std::string_view kAgentSecret = "cuttle-agent-tls";
inline constexpr std::string_view kTrustConfigMap = "cuttle-trust";

}  // namespace cuttle::model
