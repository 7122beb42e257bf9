#pragma once

#include <string>
#include <vector>

#include "agent/translate/ingress/common/options.h"
#include "cuttle/v1/listener.pb.h"

// The keys of the ConfigMap that say whom a listener believes, and how patient it is.
namespace cuttle::translate::ingress {

// The CIDR blocks of the load balancers in front of the proxies. Where ingress-nginx believes
// anyone, these are the private ranges, and that is reported at `asked_by` of `asker`.
std::vector<std::string> TrustedProxies(const OptionReader& config, const OptionReader& asker,
                                        std::string_view asked_by);

// For the HTTP and HTTPS ports.
v1::ClientSettings ReadClientSettings(const OptionReader& config);

}  // namespace cuttle::translate::ingress
