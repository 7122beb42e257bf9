#include "common/crypto/trust.h"

#include <algorithm>
#include <cstdlib>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace cuttle::crypto {
namespace {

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

// CAs may have signed each other.
constexpr int kMaxIssuers = 16;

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
    cas_.push_back(bssl::UpRef(ca));
    all_valid_from_ = std::max(all_valid_from_, ToTime(X509_get0_notBefore(ca.get())));
    all_valid_until_ = std::min(all_valid_until_, ToTime(X509_get0_notAfter(ca.get())));
  }
  ABSL_ASSIGN_OR_RETURN(Crls lists, ReadCrls(bundle));
  for (size_t i = 0; i < lists.size(); ++i) {
    X509_CRL* const list = lists[i].get();
    const auto issuer = std::ranges::find_if(cas, [list](const auto& ca) {
      return X509_NAME_cmp(X509_get_subject_name(ca.get()), X509_CRL_get_issuer(list)) == 0 &&
             IsSignedBy(list, ca.get());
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
    if (IsSignedBy(certificate, issuer.get())) {
      return listed ? X509_V_ERR_CERT_REVOKED : X509_V_ERR_CRL_HAS_EXPIRED;
    }
  }
  return X509_V_OK;
}

X509* Trust::FindIssuer(X509* certificate) const {
  if ((X509_get_extension_flags(certificate) & EXFLAG_SS) != 0) return nullptr;
  const auto found = std::ranges::find_if(cas_, [certificate](const auto& ca) {
    return X509_check_issued(ca.get(), certificate) == X509_V_OK &&
           IsSignedBy(certificate, ca.get());
  });
  return found == cas_.end() ? nullptr : found->get();
}

int Trust::CheckRevocations(const STACK_OF(X509) * chain) const {
  if (revocations_.empty()) return X509_V_OK;
  const ErrorScope errors;
  for (X509* const certificate : chain) {
    if (const int error = CheckRevocation(certificate); error != X509_V_OK) return error;
  }
  // A chain may end below a CA that is revoked: at its depth limit, or where a CA has expired.
  X509* above = sk_X509_value(chain, sk_X509_num(chain) - 1);
  for (int i = 0; i < kMaxIssuers && (above = FindIssuer(above)) != nullptr; ++i) {
    if (const int error = CheckRevocation(above); error != X509_V_OK) return error;
  }
  return X509_V_OK;
}

// BoringSSL takes the first CA that fits, whatever its dates. But a bundle may hold a renewed CA
// beside the old one, or an intermediate beside a root that has expired.
bool Trust::VerifyWithCurrentCas(X509_STORE_CTX* check, Peer peer) const {
  const absl::Time now = absl::Now();
  if (all_valid_from_ <= now && now <= all_valid_until_) return VerifyChain(check, peer);
  const bssl::UniquePtr<STACK_OF(X509)> current(sk_X509_new_null());
  for (const auto& ca : cas_) {
    if (ToTime(X509_get0_notBefore(ca.get())) <= now &&
        now <= ToTime(X509_get0_notAfter(ca.get()))) {
      bssl::PushToStack(current.get(), bssl::UpRef(ca));
    }
  }
  X509_STORE_CTX_set0_trusted_stack(check, current.get());
  const bool valid = VerifyChain(check, peer);
  X509_STORE_CTX_set0_trusted_stack(check, nullptr);
  if (valid) return true;
  // Or the reason would be that the issuer is unknown.
  const ErrorScope errors;
  for (X509* const certificate : X509_STORE_CTX_get0_chain(check)) {
    const X509* const issuer = FindIssuer(certificate);
    if (issuer != nullptr && ToTime(X509_get0_notAfter(issuer)) < now &&
        X509_STORE_CTX_get_error(check) == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY) {
      X509_STORE_CTX_set_error(check, X509_V_ERR_CERT_HAS_EXPIRED);
    }
  }
  return false;
}

bool Trust::Verify(X509_STORE_CTX* check, Peer peer) const {
  if (!VerifyWithCurrentCas(check, peer)) return false;
  const int error = CheckRevocations(X509_STORE_CTX_get0_chain(check));
  X509_STORE_CTX_set_error(check, error);
  return error == X509_V_OK;
}

absl::Time Trust::next_update() const {
  absl::Time first = absl::InfiniteFuture();
  for (const Revocations& one : revocations_) first = std::min(first, one.next_update);
  return first;
}

}  // namespace cuttle::crypto
