#pragma once

#include <string_view>

#include "tests/fuzz/transcript.h"

namespace cuttle::fuzz {

// A request that a backend of Gateway has received was routed there, and has no identity that its
// client made up.
void CheckForwardedHead(const Message& request, std::string_view client_ip);

}  // namespace cuttle::fuzz
