#include "filters/mtls/verifier.h"

#include <openssl/x509v3.h>

#include <algorithm>

#include "common/openssl.h"

namespace cuttle::filters::mtls {
namespace {

constexpr int kMaxChainDepth = 8;

// It borrows its certificates.
struct FreeChain {
  void operator()(STACK_OF(X509) * chain) const { sk_X509_free(chain); }
};
using Chain = std::unique_ptr<STACK_OF(X509), FreeChain>;

// A client sends its chain once, and a refusal has it parsed again for each request.
bool HasTooManyCertificates(std::string_view pem) {
  constexpr std::string_view kStart = "-----BEGIN ";
  int count = 0;
  for (size_t at = pem.find(kStart); at != pem.npos; at = pem.find(kStart, at + 1)) ++count;
  return count > kMaxChainDepth + 2;  // The depth counts neither end.
}

std::chrono::seconds Lifetime(STACK_OF(X509) * chain) {
  auto shortest = std::chrono::seconds::max();
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    int days = 0;
    int seconds = 0;
    ASN1_TIME_diff(&days, &seconds, nullptr, X509_get0_notAfter(sk_X509_value(chain, i)));
    // The second that has begun is not a whole one.
    shortest = std::min(shortest, std::chrono::days(days) + std::chrono::seconds(seconds - 1));
  }
  return shortest;
}

}  // namespace

bool Verifier::Trust(std::string_view pem) {
  const openssl::ErrorScope errors;
  const absl::StatusOr<openssl::Certificates> authorities = openssl::ReadCertificates(pem);
  return authorities.ok() && std::ranges::all_of(*authorities, [this](const auto& authority) {
           return X509_STORE_add_cert(store_.get(), authority.get()) == 1;
         });
}

absl::StatusOr<Certificate> Verifier::Verify(std::string_view pem) const {
  const openssl::ErrorScope errors;
  if (HasTooManyCertificates(pem)) return absl::UnauthenticatedError("its chain is too long");
  const absl::StatusOr<openssl::Certificates> certificates = openssl::ReadCertificates(pem);
  if (!certificates.ok()) return absl::UnauthenticatedError("it is malformed");
  X509* const leaf = certificates->front().get();
  const Chain sent(sk_X509_new_null());
  for (const auto& certificate : *certificates) sk_X509_push(sent.get(), certificate.get());

  const openssl::Owned<X509_STORE_CTX> context(X509_STORE_CTX_new());
  if (context == nullptr ||
      X509_STORE_CTX_init(context.get(), store_.get(), leaf, sent.get()) != 1 ||
      X509_STORE_CTX_set_purpose(context.get(), X509_PURPOSE_SSL_CLIENT) != 1) {
    return absl::InternalError("it could not be checked");
  }
  X509_STORE_CTX_set_flags(context.get(), X509_V_FLAG_PARTIAL_CHAIN);
  X509_STORE_CTX_set_depth(context.get(), kMaxChainDepth);
  // 112 bits: no SHA-1 signature, and no RSA key below 2,048 bits.
  X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(context.get()), 2);
  if (X509_verify_cert(context.get()) != 1) {
    return absl::UnauthenticatedError(
        X509_verify_cert_error_string(X509_STORE_CTX_get_error(context.get())));
  }

  return Certificate{auth::CertificateNames::Of(leaf),
                     Lifetime(X509_STORE_CTX_get0_chain(context.get()))};
}

}  // namespace cuttle::filters::mtls
