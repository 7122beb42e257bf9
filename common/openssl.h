#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// With --config=boringssl a program has this code once for each library, so their names must
// differ.
#ifdef OPENSSL_IS_BORINGSSL
#define CUTTLE_CRYPTO_LIBRARY with_boringssl
#else
#define CUTTLE_CRYPTO_LIBRARY with_openssl
#endif

// Owns the objects of OpenSSL or BoringSSL, and reads them from PEM. Any thread may call these.
namespace cuttle::openssl {
inline namespace CUTTLE_CRYPTO_LIBRARY {

struct Deleter {
  void operator()(ASN1_TIME* time) const { ASN1_TIME_free(time); }
  void operator()(BIGNUM* number) const { BN_free(number); }
  void operator()(BIO* bio) const { BIO_free(bio); }
  void operator()(ECDSA_SIG* signature) const { ECDSA_SIG_free(signature); }
  void operator()(EVP_MD_CTX* context) const { EVP_MD_CTX_free(context); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(EVP_PKEY_CTX* context) const { EVP_PKEY_CTX_free(context); }
  void operator()(GENERAL_NAMES* names) const { GENERAL_NAMES_free(names); }
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(X509_EXTENSION* extension) const { X509_EXTENSION_free(extension); }
  void operator()(X509_STORE* store) const { X509_STORE_free(store); }
  void operator()(X509_STORE_CTX* context) const { X509_STORE_CTX_free(context); }
};

template <typename T>
using Owned = std::unique_ptr<T, Deleter>;
using Certificates = std::vector<Owned<X509>>;

// Keep one in any scope where the library may fail. The thread's TLS connections share its error
// queue, and would take what is left there for a failure of their own.
struct ErrorScope {
  ~ErrorScope() { ERR_clear_error(); }
};

// `what`, with the library's own reason. Clears this thread's error queue.
absl::Status LibraryError(std::string_view what);

// These take PEM in any encoding that DecodeText does. They leave no error in the thread's queue,
// and quote nothing of the text.

// At least one. If any is damaged it fails, so that no part of a chain passes for the whole.
absl::StatusOr<Certificates> ReadCertificates(std::string_view pem);
// Each reads the first block of its kind.
absl::StatusOr<Owned<X509>> ReadCertificate(std::string_view pem);
absl::StatusOr<Owned<EVP_PKEY>> ReadPrivateKey(std::string_view pem);
absl::StatusOr<Owned<EVP_PKEY>> ReadPublicKey(std::string_view pem);

}  // namespace CUTTLE_CRYPTO_LIBRARY
}  // namespace cuttle::openssl
