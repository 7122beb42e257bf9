#pragma once

#include <chrono>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/crypto/trust.h"
#include "filters/auth/certificate.h"

namespace cuttle::filters::mtls {

// What a verified certificate says.
struct Certificate : auth::CertificateNames {
  // Until the first certificate of its chain expires, or a CRL is out of date.
  std::chrono::seconds lifetime;
};

// `pem` is the client's certificate, then any others that it sent. An error is fit for the client.
absl::StatusOr<Certificate> Verify(const crypto::Trust& trust, std::string_view pem);

}  // namespace cuttle::filters::mtls
