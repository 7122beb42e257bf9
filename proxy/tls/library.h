#pragma once

#include <openssl/ssl.h>

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/crypto/pem.h"
#include "proxy/tls/context.h"

// What the files of this folder share. No header that other folders include names BoringSSL.
namespace cuttle::tls {

using crypto::LibraryError;

// TLS 1.2 and 1.3, with forward secrecy and AEAD only.
bssl::UniquePtr<SSL_CTX> NewContext();

// A chain, which is served as it is given, and its key.
struct Credential {
  static absl::StatusOr<Credential> Load(const KeyPair& pair);

  bssl::UniquePtr<SSL_CREDENTIAL> handle;
  // Those of the leaf. The names are in lower case.
  std::vector<std::string> dns_names;
  int64_t not_after = 0;
  bool rsa = false;
};

// The subject's alternative names of one type: GEN_DNS or GEN_URI.
std::vector<std::string> AlternativeNames(const X509* certificate, int type);

// A list of protocols as ALPN writes it.
std::string EncodeAlpn(const std::vector<std::string_view>& protocols);

// SHA-256 of the parts and of their lengths.
std::string Fingerprint(const std::vector<std::string_view>& parts);

}  // namespace cuttle::tls
