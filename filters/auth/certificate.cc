#include "filters/auth/certificate.h"

#include <openssl/mem.h>
#include <openssl/x509v3.h>

#include <array>

#include "absl/strings/escaping.h"
#include "common/crypto/pem.h"

namespace cuttle::filters::auth {
namespace {

// With any NUL that it has, so that "admin\0.evil" is not taken for "admin".
std::string Text(const ASN1_STRING* value) {
  unsigned char* utf8 = nullptr;
  const int size = ASN1_STRING_to_UTF8(&utf8, value);
  std::string text = size > 0 ? std::string(reinterpret_cast<char*>(utf8), size) : "";
  OPENSSL_free(utf8);
  return text;
}

std::string Text(const X509_NAME* name) {
  const bssl::UniquePtr<BIO> out(BIO_new(BIO_s_mem()));
  X509_NAME_print_ex(out.get(), name, 0, XN_FLAG_RFC2253);
  char* data = nullptr;
  const auto size = BIO_get_mem_data(out.get(), &data);
  return size > 0 ? std::string(data, size) : "";
}

std::string CommonName(const X509_NAME* name) {
  const int index = X509_NAME_get_index_by_NID(name, NID_commonName, -1);
  if (index < 0 || X509_NAME_get_index_by_NID(name, NID_commonName, index) >= 0) return "";
  return Text(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, index)));
}

std::string Fingerprint(const X509* certificate) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  X509_digest(certificate, EVP_sha256(), digest.data(), &size);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), size});
}

void ReadAlternativeNames(const X509* from, CertificateNames& into) {
  const bssl::UniquePtr<GENERAL_NAMES> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(from, NID_subject_alt_name, nullptr, nullptr)));
  for (const GENERAL_NAME* const name : names.get()) {
    if (name->type == GEN_DNS) into.dns_names.push_back(Text(name->d.dNSName));
    if (name->type == GEN_URI) into.uri_names.push_back(Text(name->d.uniformResourceIdentifier));
  }
}

}  // namespace

CertificateNames CertificateNames::Of(const X509* certificate) {
  CertificateNames names{
      .subject = Text(X509_get_subject_name(certificate)),
      .issuer = Text(X509_get_issuer_name(certificate)),
      .common_name = CommonName(X509_get_subject_name(certificate)),
      .fingerprint = Fingerprint(certificate),
  };
  ReadAlternativeNames(certificate, names);
  return names;
}

CertificateNames CertificateNames::OfFirst(std::string_view pem) {
  const crypto::ErrorScope errors;
  const absl::StatusOr<bssl::UniquePtr<X509>> certificate = crypto::ReadCertificate(pem);
  return certificate.ok() ? Of(certificate->get()) : CertificateNames{};
}

}  // namespace cuttle::filters::auth
