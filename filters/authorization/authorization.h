#pragma once

#include "cuttle_filter.h"

// Decides what the principal may do: by roles, scopes and rules, or by asking OPA or AuthZEN.
namespace cuttle::filters::authorization {

const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::authorization
