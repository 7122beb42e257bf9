#pragma once

#include <openssl/x509.h>

#include <cstdint>

// Verifies certificate chains. BoringSSL's verifier does most of it, but it checks nothing of the
// certificates in its store, and lacks some things that private CAs use. Any thread may call these.
namespace cuttle::crypto {

// What the certificate's owner is in the handshake.
enum class Peer : uint8_t { kClient, kServer };

// `check` holds the chain or the reason afterwards. This also refuses SHA-1 signatures and short
// RSA keys.
bool VerifyChain(X509_STORE_CTX* check, Peer peer);

// Whether the key of `issuer` made the signature.
bool IsSignedBy(const X509* certificate, const X509* issuer);
bool IsSignedBy(const X509_CRL* list, const X509* issuer);

}  // namespace cuttle::crypto
