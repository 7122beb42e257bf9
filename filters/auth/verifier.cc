#include "filters/auth/verifier.h"

#include <openssl/x509v3.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/crypto/pem.h"

namespace cuttle::filters::auth {
namespace {

// A client sends its chain once, and a refusal has it parsed again for each request.
bool HasTooManyCertificates(std::string_view pem) {
  constexpr std::string_view kStart = "-----BEGIN ";
  int count = 0;
  for (size_t at = pem.find(kStart); at != pem.npos; at = pem.find(kStart, at + 1)) ++count;
  return count > kMaxIntermediates + 2;
}

bool IsUnknownIssuer(int error) {
  return error == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT ||
         error == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN ||
         error == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY ||
         error == X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE;
}

std::chrono::seconds Lifetime(const STACK_OF(X509) * chain, absl::Time end) {
  for (const X509* const certificate : chain) {
    end = std::min(end, crypto::ToTime(X509_get0_notAfter(certificate)));
  }
  return absl::ToChronoSeconds(end - absl::Now());
}

}  // namespace

absl::StatusOr<Certificate> Verify(const crypto::Trust& trust, std::string_view pem,
                                   int max_intermediates) {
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
  X509_STORE_CTX_set_depth(context.get(), max_intermediates);
  if (!trust.Verify(context.get(), crypto::Peer::kClient)) {
    const int error = X509_STORE_CTX_get_error(context.get());
    return absl::Status(
        IsUnknownIssuer(error) ? absl::StatusCode::kNotFound : absl::StatusCode::kUnauthenticated,
        X509_verify_cert_error_string(error));
  }

  return Certificate{CertificateNames::Of(leaf),
                     Lifetime(X509_STORE_CTX_get0_chain(context.get()), trust.next_update())};
}

crypto::Trust ReadTrust(const ConfigReader& in) {
  in.Require("caCertificates");
  absl::StatusOr<crypto::Trust> trust = crypto::Trust::Of({in.String("caCertificates")});
  if (trust.ok()) return *std::move(trust);
  in.Fail("caCertificates",
          absl::StrCat("must be one or more certificates in PEM, but ", trust.status().message()));
  return {};
}

}  // namespace cuttle::filters::auth
