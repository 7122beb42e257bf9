#include "proxy/tls/library.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/crypto/der.h"
#include "common/crypto/trust.h"

namespace cuttle::tls {
namespace {

// For TLS 1.2.
constexpr const char* kCipherSuites =
    "ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256:"
    "ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-RSA-CHACHA20-POLY1305:"
    "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384";

// In TLS 1.2 the list also says which curves a peer's certificate may be on.
constexpr auto kGroups =
    std::to_array<uint16_t>({SSL_GROUP_X25519_MLKEM768, SSL_GROUP_X25519, SSL_GROUP_SECP256R1,
                             SSL_GROUP_SECP384R1, SSL_GROUP_SECP521R1});

// BoringSSL's defaults have SHA-1, and would take no P-521 or Ed25519 signature from a peer.
constexpr auto kSignatures = std::to_array<uint16_t>(
    {SSL_SIGN_ECDSA_SECP256R1_SHA256, SSL_SIGN_ECDSA_SECP384R1_SHA384,
     SSL_SIGN_ECDSA_SECP521R1_SHA512, SSL_SIGN_ED25519, SSL_SIGN_RSA_PSS_RSAE_SHA256,
     SSL_SIGN_RSA_PSS_RSAE_SHA384, SSL_SIGN_RSA_PSS_RSAE_SHA512, SSL_SIGN_RSA_PKCS1_SHA256,
     SSL_SIGN_RSA_PKCS1_SHA384, SSL_SIGN_RSA_PKCS1_SHA512});

bool IsSupported(const EVP_PKEY* key) {
  if (key == nullptr) return false;
  if (EVP_PKEY_id(key) == EVP_PKEY_RSA) return EVP_PKEY_bits(key) >= 2048;
  const int curve = EVP_PKEY_get_ec_curve_nid(key);
  return EVP_PKEY_id(key) == EVP_PKEY_ED25519 || curve == NID_X9_62_prime256v1 ||
         curve == NID_secp384r1 || curve == NID_secp521r1;
}

absl::Status CheckKey(const X509* leaf) {
  const EVP_PKEY* const key = X509_get0_pubkey(leaf);
  if (IsSupported(key)) return absl::OkStatus();
  if (key == nullptr &&
      crypto::RawKey::Of(X509_get_X509_PUBKEY(leaf)).algorithm == NID_rsaEncryption) {
    return absl::InvalidArgumentError(
        "the RSA key's public exponent has over 33 bits, or the certificate encodes it wrongly");
  }
  return absl::InvalidArgumentError(
      "the key is not RSA of 2048 bits or more, ECDSA on the named curve P-256, P-384 or P-521, "
      "or Ed25519");
}

}  // namespace

bssl::UniquePtr<SSL_CTX> NewContext() {
  bssl::UniquePtr<SSL_CTX> context(SSL_CTX_new(TLS_method()));
  CHECK(context && SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) &&
        SSL_CTX_set_strict_cipher_list(context.get(), kCipherSuites) &&
        SSL_CTX_set1_group_ids(context.get(), kGroups.data(), kGroups.size()) &&
        SSL_CTX_set_verify_algorithm_prefs(context.get(), kSignatures.data(), kSignatures.size()));
  SSL_CTX_set_options(context.get(), SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  return context;
}

absl::StatusOr<Credential> Credential::Load(const KeyPair& pair) {
  const crypto::ErrorScope errors;
  std::vector<std::string> ders;
  ABSL_ASSIGN_OR_RETURN(const crypto::Certificates chain,
                        crypto::ReadCertificates(pair.chain, &ders));
  X509* const leaf = chain.front().get();
  ABSL_RETURN_IF_ERROR(CheckKey(leaf));
  ABSL_ASSIGN_OR_RETURN(const auto key, crypto::ReadPrivateKey(pair.key));
  if (X509_check_private_key(leaf, key.get()) != 1) {
    return LibraryError("the private key does not belong to the first certificate");
  }

  std::vector<bssl::UniquePtr<CRYPTO_BUFFER>> owned;
  std::vector<CRYPTO_BUFFER*> buffers;
  buffers.reserve(chain.size());
  for (const std::string& der : ders) {
    owned.emplace_back(
        CRYPTO_BUFFER_new(reinterpret_cast<const uint8_t*>(der.data()), der.size(), nullptr));
    buffers.push_back(owned.back().get());
  }
  Credential credential{.handle = bssl::UniquePtr<SSL_CREDENTIAL>(SSL_CREDENTIAL_new_x509()),
                        .dns_names = AlternativeNames(leaf, GEN_DNS),
                        .not_after = absl::ToUnixSeconds(crypto::ToTime(X509_get0_notAfter(leaf))),
                        .rsa = EVP_PKEY_id(key.get()) == EVP_PKEY_RSA};
  for (std::string& name : credential.dns_names) absl::AsciiStrToLower(&name);
  SSL_CREDENTIAL* const handle = credential.handle.get();
  if (SSL_CREDENTIAL_set1_cert_chain(handle, buffers.data(), buffers.size()) != 1) {
    return absl::InvalidArgumentError("the certificate's key usage lacks digitalSignature");
  }
  CHECK(
      SSL_CREDENTIAL_set1_private_key(handle, key.get()) &&
      SSL_CREDENTIAL_set1_signing_algorithm_prefs(handle, kSignatures.data(), kSignatures.size()));
  return credential;
}

std::vector<std::string> AlternativeNames(const X509* certificate, int type) {
  const bssl::UniquePtr<GENERAL_NAMES> all(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  std::vector<std::string> names;
  for (const GENERAL_NAME* const name : all.get()) {
    if (name->type != type) continue;
    names.emplace_back(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name->d.ia5)),
                       ASN1_STRING_length(name->d.ia5));
  }
  return names;
}

std::string EncodeAlpn(const std::vector<std::string_view>& protocols) {
  std::string list;
  for (const std::string_view name : protocols) (list += static_cast<char>(name.size())) += name;
  return list;
}

std::string Fingerprint(const std::vector<std::string_view>& parts) {
  std::string text;
  for (const std::string_view part : parts) absl::StrAppend(&text, part.size(), ":", part);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const uint8_t*>(text.data()), text.size(),
         reinterpret_cast<uint8_t*>(digest.data()));
  return digest;
}

}  // namespace cuttle::tls
