#pragma once

#include "cuttle_filter.h"

// Derives each request's backend from its host, so that one route serves every tenant. It keeps
// nothing between requests. docs/guides/scripts.md has its config.
namespace cuttle::filters::convention {

const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::convention
