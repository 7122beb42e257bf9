#pragma once

#include <string_view>

#include "agent/publish/session.h"
#include "cuttle/v1/discovery.pb.h"

namespace cuttle::publish {

// Cuts a proxy's message down to what it may say. `slice` is what that proxy is sent, and
// `dedicated_to` is as in v1::Listener. Pure.
void Screen(std::string_view dedicated_to, const Snapshot& slice, v1::ProxyMessage& message);

}  // namespace cuttle::publish
