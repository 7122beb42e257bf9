#pragma once

#include <vector>

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate::ingress {

// For status.loadBalancer: where clients reach the shared proxies. None while that is not known, or
// is not to be published.
std::vector<model::Address> PublishedAddresses(View& view);

// Applies the edge Service to a host's listeners. Only the default host learns its ports, since it
// reports for all hosts.
void ApplyEdgeService(View& view, ListenerGroup& host);

}  // namespace cuttle::translate::ingress
