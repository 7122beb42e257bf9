#pragma once

#include <string_view>

#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters {

// "http" or "https" as the client knows the gateway, which may be behind a balancer that ends TLS.
// The proxy has removed X-Forwarded-Proto unless it came from a trusted proxy.
inline std::string_view ClientScheme(sdk::Exchange x) {
  const std::string_view forwarded = x.request().Get("x-forwarded-proto").value_or("");
  const std::string_view first = forwarded.substr(0, forwarded.find(','));
  return first == "http" || first == "https" ? first : x.Get(CUTTLE_SCHEME);
}

}  // namespace cuttle::filters
