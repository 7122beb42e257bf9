#pragma once

#include <vector>

#include "agent/translate/core/view.h"

namespace cuttle::translate::ingress {

// For status.loadBalancer: where clients reach the shared proxies.
std::vector<model::Address> PublishedAddresses(View& view);

}  // namespace cuttle::translate::ingress
