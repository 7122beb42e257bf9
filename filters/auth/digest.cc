#include "filters/auth/digest.h"

#include <openssl/evp.h>

#include "absl/log/check.h"
#include "common/openssl.h"

namespace cuttle::filters::auth {

Digest DigestOf(std::span<const std::string_view> parts) {
  // Looking the algorithm up costs more than hashing a token.
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  thread_local const openssl::Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());

  bool ok = context != nullptr && EVP_DigestInit_ex2(context.get(), sha256, nullptr) == 1;
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    ok = ok && EVP_DigestUpdate(context.get(), &size, sizeof size) == 1 &&
         EVP_DigestUpdate(context.get(), part.data(), part.size()) == 1;
  }
  Digest digest{};
  CHECK(ok && EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) == 1);
  return digest;
}

}  // namespace cuttle::filters::auth
