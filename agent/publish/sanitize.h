#pragma once

#include <string_view>

#include "agent/publish/session.h"
#include "cuttle/v1/discovery.pb.h"

namespace cuttle::publish {

// Removes from a proxy's message whatever that proxy has no right to report, and bounds its size.
// `slice` is what the proxy is sent, and `dedicated_to` is as in v1::Listener. Pure.
void SanitizeMessage(std::string_view dedicated_to, const Snapshot& slice,
                     v1::ProxyMessage& message);

}  // namespace cuttle::publish
