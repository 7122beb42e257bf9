#pragma once

#include "cuttle_filter.h"

// Authenticates by JSON Web Token, with keys from the config, a JWKS URL or OpenID discovery.
namespace cuttle::filters::jwt {

const cuttle_filter* Entry(const cuttle_host* host);

}  // namespace cuttle::filters::jwt
