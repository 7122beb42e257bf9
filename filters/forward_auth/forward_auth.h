#pragma once

#include "cuttle_filter.h"

// Lets a service allow or refuse each request, over HTTP or Envoy's gRPC protocol.
namespace cuttle::filters::forward_auth {

const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::forward_auth
