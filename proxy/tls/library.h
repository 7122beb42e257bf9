#pragma once

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/openssl.h"

// What the files of this folder share. They use only the API that OpenSSL and BoringSSL have in
// common, and no header that other folders include names either.
namespace cuttle::tls {

using openssl::LibraryError;
using openssl::Owned;
using openssl::ReadCertificates;

// TLS 1.2 and 1.3 with forward secrecy and AEAD only, and no renegotiation.
absl::StatusOr<Owned<SSL_CTX>> NewContext();

// The chain is served as it is given.
absl::Status UseKeyPair(SSL_CTX* context, std::string_view chain_pem, std::string_view key_pem);

// Every certificate of every bundle is an anchor, be it a root or not.
absl::StatusOr<Owned<X509_STORE>> NewStore(const std::vector<std::string_view>& bundles);

// X509_verify_cert, which also refuses SHA-1 signatures and RSA keys below 2048 bits.
bool VerifyChain(X509_STORE_CTX* check);

// The subject's alternative names of one type: GEN_DNS or GEN_URI.
std::vector<std::string> AlternativeNames(X509* certificate, int type);

// SHA-256 of the parts and of their lengths.
std::string Fingerprint(const std::vector<std::string_view>& parts);

}  // namespace cuttle::tls
