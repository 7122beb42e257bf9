#pragma once

#include <string>
#include <vector>

#include "proxy/tls/context.h"

namespace cuttle::tls {

// A certificate that no client trusts, for a listener that must shake hands without one of its own.
// It is made at the first call, and lasts as long as the process. Its key is ECDSA, unless
// `cipher_suites` has only those for RSA.
KeyPair SelfSignedFor(const std::vector<std::string>& cipher_suites);

}  // namespace cuttle::tls
