#pragma once

#include "cuttle_filter.h"

// Authenticates by user name and password, against bcrypt hashes.
namespace cuttle::filters::basic_auth {

const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::basic_auth
