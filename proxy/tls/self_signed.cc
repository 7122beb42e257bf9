#include "proxy/tls/self_signed.h"

#include <openssl/bn.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include <algorithm>
#include <string_view>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "absl/strings/match.h"

namespace cuttle::tls {
namespace {

constexpr std::string_view kCommonName = "Cuttle Default Certificate";
constexpr int kValidDays = 3650;

bssl::UniquePtr<EVP_PKEY> GenerateKey(int type) {
  const bssl::UniquePtr<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_id(type, nullptr));
  EVP_PKEY* key = nullptr;
  CHECK(context && EVP_PKEY_keygen_init(context.get()) &&
        (type == EVP_PKEY_RSA
             ? EVP_PKEY_CTX_set_rsa_keygen_bits(context.get(), 2048)
             : EVP_PKEY_CTX_set_ec_paramgen_curve_nid(context.get(), NID_X9_62_prime256v1)) &&
        EVP_PKEY_keygen(context.get(), &key));
  return bssl::UniquePtr<EVP_PKEY>(key);
}

std::string TextOf(const BIO* memory) {
  const uint8_t* data = nullptr;
  size_t size = 0;
  CHECK(BIO_mem_contents(memory, &data, &size));
  return {reinterpret_cast<const char*>(data), size};
}

class SelfSigned {
 public:
  explicit SelfSigned(int key_type) {
    const bssl::UniquePtr<EVP_PKEY> key = GenerateKey(key_type);
    const bssl::UniquePtr<X509> owned(X509_new());
    X509* const certificate = owned.get();
    X509_NAME* const name = X509_get_subject_name(certificate);
    // Firefox refuses a second certificate with the same issuer and serial number.
    const bssl::UniquePtr<BIGNUM> serial(BN_new());
    CHECK(BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
          BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) &&
          X509_set_version(certificate, X509_VERSION_3) &&
          X509_NAME_add_entry_by_NID(name, NID_commonName, MBSTRING_UTF8,
                                     reinterpret_cast<const uint8_t*>(kCommonName.data()),
                                     kCommonName.size(), -1, 0) &&
          X509_set_issuer_name(certificate, name) &&
          X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) &&
          X509_time_adj_ex(X509_getm_notAfter(certificate), kValidDays, 0, nullptr) &&
          X509_set_pubkey(certificate, key.get()) &&
          X509_sign(certificate, key.get(), EVP_sha256()));

    const bssl::UniquePtr<BIO> chain_pem(BIO_new(BIO_s_mem()));
    const bssl::UniquePtr<BIO> key_pem(BIO_new(BIO_s_mem()));
    CHECK(
        PEM_write_bio_X509(chain_pem.get(), certificate) &&
        PEM_write_bio_PrivateKey(key_pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr));
    chain_ = TextOf(chain_pem.get());
    key_ = TextOf(key_pem.get());
  }

  [[nodiscard]] KeyPair pair() const { return {chain_, key_}; }

 private:
  std::string chain_;
  std::string key_;
};

}  // namespace

KeyPair SelfSignedFor(const std::vector<std::string>& cipher_suites) {
  const auto is_ecdsa = [](const std::string& suite) { return absl::StrContains(suite, "ECDSA"); };
  if (cipher_suites.empty() || std::ranges::any_of(cipher_suites, is_ecdsa)) {
    static const absl::NoDestructor<SelfSigned> ecdsa(EVP_PKEY_EC);
    return ecdsa->pair();
  }
  static const absl::NoDestructor<SelfSigned> rsa(EVP_PKEY_RSA);
  return rsa->pair();
}

}  // namespace cuttle::tls
