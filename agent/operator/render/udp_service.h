#pragma once

#include "agent/operator/render/objects.h"

// Many cloud providers refuse a load balancer with both TCP and UDP ports, and then stop updating
// all of it. So UDP ports get a second Service. Pure.
namespace cuttle::lifecycle {

// Whether UDP ports are kept apart from the TCP ports of `service`.
bool SeparatesUdp(const Node& service, const Node& installation);

// The second Service, without ports or labels. It leads to the same pods as `service` and is no
// more exposed, but does not claim the first one's load balancer, address or DNS name.
Node NewUdpService(const Node& service);

// The like for the ports of HTTP/3, whose clients go to the address that they use for TCP. So it
// asks for the IP address that `live`, the first Service in the cluster, has been given, and has no
// loadBalancerIP while there is none. A load balancer may refuse to share an address. That must not
// take theirs from UDP listeners, and so this is not the second Service.
Node NewHttp3Service(const Node& service, const Node& live);

// Gives `port` the node port that TCP has for its number, if clients of `service` dial node ports.
void ShareNodePort(const Node& service, Node& port);

}  // namespace cuttle::lifecycle
