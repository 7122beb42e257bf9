#include "common/crypto/trust.h"

#include <openssl/obj.h>

#include <algorithm>
#include <cstdlib>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace cuttle::crypto {
namespace {

// Nothing rests on an anchor's signature. Of BoringSSL's curves only P-224 is smaller than ours,
// and it is as strong as RSA of 2048 bits.
bool IsWeak(const X509* certificate, bool anchor) {
  const EVP_PKEY* const key = X509_get0_pubkey(certificate);
  if (key == nullptr || (EVP_PKEY_id(key) == EVP_PKEY_RSA && EVP_PKEY_bits(key) < 2048))
    return true;
  int digest = NID_undef;
  OBJ_find_sigid_algs(X509_get_signature_nid(certificate), &digest, nullptr);
  return !anchor && (digest == NID_sha1 || digest == NID_md5 || digest == NID_md4);
}

// Null if the system has no CAs. BoringSSL's own default is one distribution's.
X509_STORE* LoadSystemStore() {
  const ErrorScope errors;
  const char* const chosen = std::getenv("SSL_CERT_FILE");  // NOLINT(concurrency-mt-unsafe)
  bssl::UniquePtr<X509_STORE> store(X509_STORE_new());
  std::vector paths = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                       "/etc/ssl/cert.pem"};
  // If that one cannot be read, falling back would trust CAs that its owner left out.
  if (chosen != nullptr && *chosen != '\0') paths = {chosen};
  for (const char* path : paths) {
    if (X509_STORE_load_locations(store.get(), path, nullptr) == 1) return store.release();
  }
  return nullptr;
}

}  // namespace

absl::Time ToTime(const ASN1_TIME* time) {
  int64_t seconds = 0;
  if (ASN1_TIME_to_posix_nonstandard(time, &seconds) != 1) return absl::InfinitePast();
  return absl::FromUnixSeconds(seconds);
}

absl::StatusOr<Trust> Trust::Of(const std::vector<std::string_view>& bundles) {
  Trust trust;
  X509_STORE_set_flags(trust.store(), X509_V_FLAG_PARTIAL_CHAIN);
  for (const std::string_view bundle : bundles) ABSL_RETURN_IF_ERROR(trust.Add(bundle));
  return trust;
}

absl::StatusOr<Trust> Trust::OfSystem() {
  static X509_STORE* const store = LoadSystemStore();
  if (store == nullptr) {
    return absl::InvalidArgumentError(
        "the system's CA bundle cannot be read. Name one in SSL_CERT_FILE");
  }
  Trust trust;
  trust.store_ = bssl::UpRef(store);
  return trust;
}

absl::Status Trust::Add(std::string_view bundle) {
  const ErrorScope errors;
  ABSL_ASSIGN_OR_RETURN(const Certificates cas, ReadCertificates(bundle));
  for (const auto& ca : cas) {
    if (X509_STORE_add_cert(store(), ca.get()) != 1) {
      return LibraryError("a CA certificate cannot be used");
    }
  }
  ABSL_ASSIGN_OR_RETURN(Crls lists, ReadCrls(bundle));
  for (size_t i = 0; i < lists.size(); ++i) {
    X509_CRL* const list = lists[i].get();
    const auto issuer = std::ranges::find_if(cas, [list](const auto& ca) {
      EVP_PKEY* const key = X509_get0_pubkey(ca.get());
      return X509_NAME_cmp(X509_get_subject_name(ca.get()), X509_CRL_get_issuer(list)) == 0 &&
             key != nullptr && X509_CRL_verify(list, key) == 1;
    });
    // It would revoke nothing, and nobody would notice.
    if (issuer == cas.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat("CRL ", i + 1, " is not signed by any of the CA certificates"));
    }
    const ASN1_TIME* const next = X509_CRL_get0_nextUpdate(list);
    revocations_.push_back({std::move(lists[i]), bssl::UpRef(*issuer),
                            next == nullptr ? absl::InfiniteFuture() : ToTime(next)});
  }
  return absl::OkStatus();
}

// X509_V_FLAG_CRL_CHECK would demand a CRL of every CA, read only one of a CA's several, and hash
// all of it in each handshake.
int Trust::CheckRevocation(X509* certificate) const {
  for (const auto& [list, issuer, next_update] : revocations_) {
    if (X509_NAME_cmp(X509_get_issuer_name(certificate), X509_CRL_get_issuer(list.get())) != 0) {
      continue;
    }
    X509_REVOKED* entry = nullptr;
    const bool listed = X509_CRL_get0_by_cert(list.get(), &entry, certificate) != 0;
    if (!listed && absl::Now() < next_update) continue;
    // Two CAs may have one name.
    const ErrorScope errors;
    if (X509_verify(certificate, X509_get0_pubkey(issuer.get())) == 1) {
      return listed ? X509_V_ERR_CERT_REVOKED : X509_V_ERR_CRL_HAS_EXPIRED;
    }
  }
  return X509_V_OK;
}

bool Trust::Verify(X509_STORE_CTX* check) const {
  if (X509_verify_cert(check) != 1) return false;
  const STACK_OF(X509)* const chain = X509_STORE_CTX_get0_chain(check);
  for (size_t i = 0, size = sk_X509_num(chain); i < size; ++i) {
    X509* const certificate = sk_X509_value(chain, i);
    const int error = IsWeak(certificate, /*anchor=*/i + 1 == size) ? X509_V_ERR_CERT_REJECTED
                                                                    : CheckRevocation(certificate);
    if (error != X509_V_OK) {
      X509_STORE_CTX_set_error(check, error);
      return false;
    }
  }
  return true;
}

absl::Time Trust::next_update() const {
  absl::Time first = absl::InfiniteFuture();
  for (const Revocations& one : revocations_) first = std::min(first, one.next_update);
  return first;
}

}  // namespace cuttle::crypto
