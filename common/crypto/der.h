#pragma once

#include <openssl/evp.h>
#include <openssl/x509.h>

#include <string_view>

// Parses keys and certificates, also in the forms that other tools write and that BoringSSL's own
// parsers refuse. Any thread may call these. They give null for what is unusable, and may leave
// errors in the thread's queue.
namespace cuttle::crypto {

// PKCS #8 of either version, PKCS #1 or SEC 1.
bssl::UniquePtr<EVP_PKEY> ParsePrivateKey(std::string_view der);

// One that has extensions but does not say version 3 is changed to say so. That spoils its own
// signature, which matters neither for a trust anchor nor for reading its names.
bssl::UniquePtr<X509> ParseCertificate(std::string_view der);

// Besides what BoringSSL takes: RSA with an exponent of up to 64 bits or marked as for PSS only,
// and one of its curves given by parameters.
bssl::UniquePtr<EVP_PKEY> KeyOf(const X509_PUBKEY* info);

// The NID of its algorithm, which BoringSSL may not have, and the key's bytes.
struct RawKey {
  static RawKey Of(const X509_PUBKEY* info);

  int algorithm = NID_undef;
  const X509_ALGOR* parameters = nullptr;
  std::string_view bytes;
};

}  // namespace cuttle::crypto
