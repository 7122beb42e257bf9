#pragma once

#include <openssl/x509.h>

#include <chrono>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/openssl.h"
#include "filters/auth/certificate.h"

namespace cuttle::filters::mtls {

// What a verified certificate says.
struct Certificate : auth::CertificateNames {
  // Until the first certificate of its chain expires.
  std::chrono::seconds lifetime;
};

// Verifies clients' certificates against some CAs. Threads may share it.
class Verifier {
 public:
  // False unless `pem` is one or more certificates. They need not be roots.
  bool Trust(std::string_view pem);

  // `pem` is the client's certificate, then any others that it sent. An error is fit for the
  // client.
  [[nodiscard]] absl::StatusOr<Certificate> Verify(std::string_view pem) const;

 private:
  openssl::Owned<X509_STORE> store_{X509_STORE_new()};
};

}  // namespace cuttle::filters::mtls
