#pragma once

#include <openssl/x509.h>

#include <string>
#include <string_view>
#include <vector>

namespace cuttle::filters::auth {

// The names in a certificate. They count only once it has been verified.
struct CertificateNames {
  static CertificateNames Of(const X509* certificate);
  // Of the first in `pem`. All are empty if there is none.
  static CertificateNames OfFirst(std::string_view pem);

  std::string subject;
  std::string issuer;
  // Empty unless there is exactly one.
  std::string common_name;
  std::vector<std::string> dns_names;
  std::vector<std::string> uri_names;
  // SHA-256, in hex.
  std::string fingerprint;
};

}  // namespace cuttle::filters::auth
