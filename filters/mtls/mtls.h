#pragma once

#include "cuttle_filter.h"

// Authenticates by the client's certificate.
namespace cuttle::filters::mtls {

const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::mtls
