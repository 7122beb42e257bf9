#pragma once

#include "cuttle_filter.h"

// The filters that are linked in. Each one's id also names its folder and its namespace.
#define CUTTLE_BUILTIN_FILTERS(X) \
  X(api_key)                      \
  X(authorization)                \
  X(bandwidth_limit)              \
  X(basic_auth)                   \
  X(body_limit)                   \
  X(client_certificate)           \
  X(compression)                  \
  X(connection_limit)             \
  X(convention)                   \
  X(credentials)                  \
  X(error_pages)                  \
  X(ext_proc)                     \
  X(forward_auth)                 \
  X(headers)                      \
  X(introspection)                \
  X(ip_rules)                     \
  X(jwt)                          \
  X(mtls)                         \
  X(rate_limit)                   \
  X(relocate)                     \
  X(request_id)                   \
  X(security_headers)             \
  X(transform)

#define CUTTLE_DECLARE_ENTRY(id)                       \
  namespace cuttle::filters::id {                      \
  const cuttle_filter* Entry(const cuttle_host* host); \
  }
CUTTLE_BUILTIN_FILTERS(CUTTLE_DECLARE_ENTRY)
#undef CUTTLE_DECLARE_ENTRY
