#include "proxy/tls/compare.h"

#include <openssl/mem.h>

namespace cuttle::tls {

bool SecretsEqual(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace cuttle::tls
