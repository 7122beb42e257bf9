#include "filters/auth/digest.h"

#include <openssl/sha.h>

namespace cuttle::filters::auth {

Digest DigestOf(std::span<const std::string_view> parts) {
  SHA256_CTX context;
  SHA256_Init(&context);
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    SHA256_Update(&context, &size, sizeof size);
    SHA256_Update(&context, part.data(), part.size());
  }
  Digest digest{};
  SHA256_Final(digest.data(), &context);
  return digest;
}

}  // namespace cuttle::filters::auth
