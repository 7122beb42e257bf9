#pragma once

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// Reads certificates, keys and CRLs from PEM. Any thread may call these.
namespace cuttle::crypto {

using Certificates = std::vector<bssl::UniquePtr<X509>>;
using Crls = std::vector<bssl::UniquePtr<X509_CRL>>;

// Keep one in any scope where BoringSSL may fail. The thread's TLS connections share its error
// queue, and would take what is left there for a failure of their own.
struct ErrorScope {
  ~ErrorScope() { ERR_clear_error(); }
};

// `what`, with BoringSSL's own reason. Clears this thread's error queue.
absl::Status LibraryError(std::string_view what);

// These take PEM in any encoding that DecodeText does. They leave no error in the thread's queue,
// and quote nothing of the text.

// At least one. If any is damaged it fails, so that no part of a chain passes for the whole.
// `ders` gets the bytes of each, which are what a peer must be sent: see ParseCertificate.
absl::StatusOr<Certificates> ReadCertificates(std::string_view pem,
                                              std::vector<std::string>* ders = nullptr);
// Likewise, but there may be none. It fails on a CRL in DER.
absl::StatusOr<Crls> ReadCrls(std::string_view pem);
// Each reads the first block of its kind.
absl::StatusOr<bssl::UniquePtr<X509>> ReadCertificate(std::string_view pem);
absl::StatusOr<bssl::UniquePtr<EVP_PKEY>> ReadPrivateKey(std::string_view pem);
// Its algorithm may be one that BoringSSL does not have.
absl::StatusOr<bssl::UniquePtr<X509_PUBKEY>> ReadPublicKey(std::string_view pem);

}  // namespace cuttle::crypto
