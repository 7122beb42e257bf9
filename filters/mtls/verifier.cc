#include "filters/mtls/verifier.h"

#include <openssl/x509v3.h>

#include <algorithm>

#include "common/crypto/pem.h"

namespace cuttle::filters::mtls {
namespace {

constexpr int kMaxChainDepth = 8;

// A client sends its chain once, and a refusal has it parsed again for each request.
bool HasTooManyCertificates(std::string_view pem) {
  constexpr std::string_view kStart = "-----BEGIN ";
  int count = 0;
  for (size_t at = pem.find(kStart); at != pem.npos; at = pem.find(kStart, at + 1)) ++count;
  return count > kMaxChainDepth + 2;  // The depth counts neither end.
}

std::chrono::seconds Lifetime(const STACK_OF(X509) * chain, absl::Time end) {
  for (const X509* const certificate : chain) {
    end = std::min(end, crypto::ToTime(X509_get0_notAfter(certificate)));
  }
  return absl::ToChronoSeconds(end - absl::Now());
}

}  // namespace

absl::StatusOr<Certificate> Verify(const crypto::Trust& trust, std::string_view pem) {
  const crypto::ErrorScope errors;
  if (HasTooManyCertificates(pem)) return absl::UnauthenticatedError("its chain is too long");
  const absl::StatusOr<crypto::Certificates> certificates = crypto::ReadCertificates(pem);
  if (!certificates.ok()) return absl::UnauthenticatedError("it is malformed");
  X509* const leaf = certificates->front().get();
  const bssl::UniquePtr<STACK_OF(X509)> sent(sk_X509_new_null());
  for (const auto& one : *certificates) bssl::PushToStack(sent.get(), bssl::UpRef(one));

  const bssl::UniquePtr<X509_STORE_CTX> context(X509_STORE_CTX_new());
  if (context == nullptr ||
      X509_STORE_CTX_init(context.get(), trust.store(), leaf, sent.get()) != 1 ||
      X509_STORE_CTX_set_purpose(context.get(), X509_PURPOSE_SSL_CLIENT) != 1) {
    return absl::InternalError("it could not be checked");
  }
  X509_STORE_CTX_set_depth(context.get(), kMaxChainDepth);
  if (!trust.Verify(context.get(), crypto::Peer::kClient)) {
    return absl::UnauthenticatedError(
        X509_verify_cert_error_string(X509_STORE_CTX_get_error(context.get())));
  }

  return Certificate{auth::CertificateNames::Of(leaf),
                     Lifetime(X509_STORE_CTX_get0_chain(context.get()), trust.next_update())};
}

}  // namespace cuttle::filters::mtls
