#include "filters/jwt/key.h"

#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <string>
#include <string_view>

#include "common/crypto/pem.h"
#include "gtest/gtest.h"

namespace cuttle::filters::jwt {
namespace {

std::string PublicPem(EVP_PKEY* key) {
  const bssl::UniquePtr<BIO> out(BIO_new(BIO_s_mem()));
  PEM_write_bio_PUBKEY(out.get(), key);
  char* data = nullptr;
  const size_t size = BIO_get_mem_data(out.get(), &data);
  return {data, size};
}

// Salted, so each call gives another.
std::string SignPs256(EVP_PKEY* key, std::string_view text) {
  const bssl::UniquePtr<EVP_MD_CTX> context(EVP_MD_CTX_new());
  EVP_PKEY_CTX* options = nullptr;
  EVP_DigestSignInit(context.get(), &options, EVP_sha256(), nullptr, key);
  EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING);
  EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST);
  size_t size = EVP_PKEY_size(key);
  std::string signature(size, '\0');
  EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                 reinterpret_cast<const unsigned char*>(text.data()), text.size());
  return signature;
}

TEST(Key, RefusesAnRsaSignatureWithoutItsLeadingZero) {
  const bssl::UniquePtr<EVP_PKEY> signer(EVP_RSA_gen(2048));
  const Key key = Key::FromPem(PublicPem(signer.get())).value();
  std::string signature;
  while (!signature.starts_with('\0')) signature = SignPs256(signer.get(), "text");
  const Algorithm& ps256 = *Algorithm::Find("PS256");
  EXPECT_TRUE(key.Verifies(ps256, "text", signature));
  EXPECT_FALSE(key.Verifies(ps256, "text", signature.substr(1)));
}

}  // namespace
}  // namespace cuttle::filters::jwt
