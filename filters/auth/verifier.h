#pragma once

#include <chrono>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/crypto/trust.h"
#include "filters/auth/certificate.h"
#include "filters/common/config_reader.h"

namespace cuttle::filters::auth {

inline constexpr int kMaxIntermediates = 8;

// What a verified certificate says.
struct Certificate : CertificateNames {
  // Until the first certificate of its chain expires, or a CRL is out of date.
  std::chrono::seconds lifetime;
};

// `pem` is the client's certificate, then any others that it sent. An error is fit for the client.
// It is NotFound if all that is known to be wrong is that the chain leads to none of the CAs.
absl::StatusOr<Certificate> Verify(const crypto::Trust& trust, std::string_view pem,
                                   int max_intermediates = kMaxIntermediates);

// The key "caCertificates", which is required.
crypto::Trust ReadTrust(const ConfigReader& in);

}  // namespace cuttle::filters::auth
