#include "proxy/tls/library.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"

namespace cuttle::tls {
namespace {

// For TLS 1.2. client_hello.cc knows the same six.
constexpr const char* kCipherSuites =
    "ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256:"
    "ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-RSA-CHACHA20-POLY1305:"
    "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384";

#ifdef OPENSSL_IS_BORINGSSL
// What a peer may sign with. The default lacks P-521 and Ed25519, and has SHA-1.
constexpr auto kPeerSignatures = std::to_array<uint16_t>(
    {SSL_SIGN_ECDSA_SECP256R1_SHA256, SSL_SIGN_ECDSA_SECP384R1_SHA384,
     SSL_SIGN_ECDSA_SECP521R1_SHA512, SSL_SIGN_ED25519, SSL_SIGN_RSA_PSS_RSAE_SHA256,
     SSL_SIGN_RSA_PSS_RSAE_SHA384, SSL_SIGN_RSA_PSS_RSAE_SHA512, SSL_SIGN_RSA_PKCS1_SHA256,
     SSL_SIGN_RSA_PKCS1_SHA384, SSL_SIGN_RSA_PKCS1_SHA512});

// OpenSSL's security level 2, which BoringSSL does not have. Nothing rests on an anchor's
// signature, and each curve that BoringSSL knows is large enough.
bool IsWeak(X509* certificate, bool anchor) {
  const Owned<EVP_PKEY> key(X509_get_pubkey(certificate));
  if (!key) return true;
  const int type = EVP_PKEY_id(key.get());
  if (type != EVP_PKEY_EC && type != EVP_PKEY_ED25519 && EVP_PKEY_bits(key.get()) < 2048) {
    return true;
  }
  int digest = NID_undef;
  OBJ_find_sigid_algs(X509_get_signature_nid(certificate), &digest, nullptr);
  return !anchor && (digest == NID_sha1 || digest == NID_md5 || digest == NID_md4);
}
#endif

}  // namespace

absl::StatusOr<Owned<SSL_CTX>> NewContext() {
  Owned<SSL_CTX> context(SSL_CTX_new(TLS_method()));
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1 ||
      SSL_CTX_set_cipher_list(context.get(), kCipherSuites) != 1) {
    return LibraryError("cannot set up TLS");
  }
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_options(context.get(), SSL_OP_CIPHER_SERVER_PREFERENCE);
#ifdef OPENSSL_IS_BORINGSSL
  if (SSL_CTX_set_verify_algorithm_prefs(context.get(), kPeerSignatures.data(),
                                         kPeerSignatures.size()) != 1) {
    return LibraryError("cannot set up TLS");
  }
#else  // In BoringSSL these are the defaults.
  // OpenSSL would prefer AES-256, whose SHA-384 makes a handshake dearer.
  SSL_CTX_set_ciphersuites(
      context.get(), "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
#endif
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  return context;
}

absl::Status UseKeyPair(SSL_CTX* context, std::string_view chain_pem, std::string_view key_pem) {
  const absl::StatusOr<openssl::Certificates> chain = ReadCertificates(chain_pem);
  if (!chain.ok()) return chain.status();
  const absl::StatusOr<Owned<EVP_PKEY>> key = openssl::ReadPrivateKey(key_pem);
  if (!key.ok()) return key.status();
  X509* const leaf = chain->front().get();
  if (X509_check_private_key(leaf, key->get()) != 1) {
    return LibraryError("the private key does not belong to the first certificate");
  }
  if (SSL_CTX_use_certificate(context, leaf) != 1 ||
      SSL_CTX_use_PrivateKey(context, key->get()) != 1) {
    return LibraryError("the certificate cannot be used");
  }
  for (size_t i = 1; i < chain->size(); ++i) {
    if (SSL_CTX_add1_chain_cert(context, (*chain)[i].get()) != 1) {
      return LibraryError(absl::StrCat("certificate ", i + 1, " cannot be used"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Owned<X509_STORE>> NewStore(const std::vector<std::string_view>& bundles) {
  Owned<X509_STORE> store(X509_STORE_new());
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  for (const std::string_view bundle : bundles) {
    const absl::StatusOr<openssl::Certificates> certificates = ReadCertificates(bundle);
    if (!certificates.ok()) return certificates.status();
    for (const Owned<X509>& certificate : *certificates) {
      if (X509_STORE_add_cert(store.get(), certificate.get()) != 1) {
        return LibraryError("a CA certificate cannot be used");
      }
    }
  }
  return store;
}

bool VerifyChain(X509_STORE_CTX* check) {
#ifdef OPENSSL_IS_BORINGSSL
  if (X509_verify_cert(check) != 1) return false;
  auto* const chain = X509_STORE_CTX_get0_chain(check);
  for (size_t i = 0, size = sk_X509_num(chain); i < size; ++i) {
    if (IsWeak(sk_X509_value(chain, i), i + 1 == size)) {
      X509_STORE_CTX_set_error(check, X509_V_ERR_CERT_REJECTED);
      return false;
    }
  }
  return true;
#else
  // Outside a handshake, the default is to accept any key and any digest.
  X509_VERIFY_PARAM* const rules = X509_STORE_CTX_get0_param(check);
  X509_VERIFY_PARAM_set_auth_level(rules, std::max(X509_VERIFY_PARAM_get_auth_level(rules), 2));
  return X509_verify_cert(check) == 1;
#endif
}

std::vector<std::string> AlternativeNames(X509* certificate, int type) {
  const Owned<GENERAL_NAMES> all(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  std::vector<std::string> names;
  for (int i = 0; all && i < static_cast<int>(sk_GENERAL_NAME_num(all.get())); ++i) {
    const GENERAL_NAME* const name = sk_GENERAL_NAME_value(all.get(), i);
    if (name->type != type) continue;
    names.emplace_back(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name->d.ia5)),
                       ASN1_STRING_length(name->d.ia5));
  }
  return names;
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
