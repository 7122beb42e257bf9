#include "filters/client_certificate/description.h"

#include <openssl/asn1.h>
#include <openssl/bio.h>
#include <openssl/digest.h>
#include <openssl/x509.h>

#include <array>

#include "absl/strings/escaping.h"
#include "common/crypto/pem.h"
#include "common/url.h"
#include "filters/auth/certificate.h"

namespace cuttle::filters::client_certificate {
namespace {

template <typename T>
std::string Printed(int (*print)(BIO*, const T*), const T* value) {
  const bssl::UniquePtr<BIO> out(BIO_new(BIO_s_mem()));
  print(out.get(), value);
  char* data = nullptr;
  const auto size = BIO_get_mem_data(out.get(), &data);
  return size > 0 ? std::string(data, size) : "";
}

std::string Sha1Of(const X509* certificate) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  X509_digest(certificate, EVP_sha1(), digest.data(), &size);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), size});
}

}  // namespace

Description Description::Of(std::string_view pem) {
  const crypto::ErrorScope errors;
  const absl::StatusOr<bssl::UniquePtr<X509>> read = crypto::ReadCertificate(pem);
  if (!read.ok()) return {};
  const X509* const certificate = read->get();
  auth::CertificateNames names = auth::CertificateNames::Of(certificate);
  const std::string_view first = pem.substr(0, pem.find("-----BEGIN ", 1));
  return {.subject = std::move(names.subject),
          .issuer = std::move(names.issuer),
          .serial = Printed(i2a_ASN1_INTEGER, X509_get0_serialNumber(certificate)),
          .fingerprint = Sha1Of(certificate),
          .not_before = Printed(ASN1_TIME_print, X509_get0_notBefore(certificate)),
          .not_after = Printed(ASN1_TIME_print, X509_get0_notAfter(certificate)),
          .pem = std::string(first),
          .escaped_pem = PercentEncode(first)};
}

}  // namespace cuttle::filters::client_certificate
