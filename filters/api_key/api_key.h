#pragma once

#include "cuttle_filter.h"

// Authenticates by a key that the config lists, or that a service knows.
namespace cuttle::filters::api_key {

const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::api_key
