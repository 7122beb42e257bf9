#include "proxy/tls/validate.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <array>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/crypto/trust.h"
#include "proxy/tls/library.h"

namespace cuttle::tls {
namespace {

// Those of BoringSSL for TLS 1.2, less the ones for pre-shared keys and 3DES.
constexpr auto kSuitesToChoose = std::to_array<std::string_view>({
    "ECDHE-ECDSA-AES128-GCM-SHA256",
    "ECDHE-RSA-AES128-GCM-SHA256",
    "ECDHE-ECDSA-CHACHA20-POLY1305",
    "ECDHE-RSA-CHACHA20-POLY1305",
    "ECDHE-ECDSA-AES256-GCM-SHA384",
    "ECDHE-RSA-AES256-GCM-SHA384",
    "ECDHE-ECDSA-AES128-SHA256",
    "ECDHE-RSA-AES128-SHA256",
    "ECDHE-ECDSA-AES128-SHA",
    "ECDHE-RSA-AES128-SHA",
    "ECDHE-ECDSA-AES256-SHA",
    "ECDHE-RSA-AES256-SHA",
    "AES128-GCM-SHA256",
    "AES256-GCM-SHA384",
    "AES128-SHA",
    "AES256-SHA",
});

constexpr size_t kMaxAlpnProtocols = 16;

}  // namespace

absl::StatusOr<CertificateInfo> ValidateKeyPair(std::string_view chain_pem,
                                                std::string_view key_pem) {
  ABSL_ASSIGN_OR_RETURN(Credential credential, Credential::Load({chain_pem, key_pem}));
  return CertificateInfo{std::move(credential.dns_names), credential.not_after};
}

absl::Status ValidateCaBundle(std::string_view pem) { return crypto::Trust::Of({pem}).status(); }

absl::Status ValidateCrls(std::string_view pem) {
  ABSL_ASSIGN_OR_RETURN(const crypto::Crls lists, crypto::ReadCrls(pem));
  if (lists.empty()) return absl::InvalidArgumentError("there is no PEM CRL");
  // CRLs are often fetched over plain HTTP, and in a bundle a certificate is trusted.
  if (crypto::ReadCertificates(pem).ok()) {
    return absl::InvalidArgumentError("there is a certificate among the CRLs");
  }
  return absl::OkStatus();
}

absl::Status ValidateCipherSuites(const std::vector<std::string>& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(kSuitesToChoose, names[i]) > 0) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("cipher suite ", i + 1, " is none of ", absl::StrJoin(kSuitesToChoose, ", ")));
  }
  return absl::OkStatus();
}

absl::Status ValidateAlpnProtocols(const std::vector<std::string>& names, bool http) {
  if (names.size() > kMaxAlpnProtocols) {
    return absl::InvalidArgumentError(
        absl::StrCat("there are more than ", kMaxAlpnProtocols, " protocols"));
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string& name = names[i];
    if (http && name != "h2" && name != "http/1.1") {
      return absl::InvalidArgumentError(
          absl::StrCat("protocol ", i + 1, " is neither h2 nor http/1.1"));
    }
    if (name.empty() || name.size() > 255 || !std::ranges::all_of(name, absl::ascii_isgraph)) {
      return absl::InvalidArgumentError(
          absl::StrCat("protocol ", i + 1, " is not 1 to 255 printable characters"));
    }
  }
  return absl::OkStatus();
}

std::string LibraryName() { return OpenSSL_version(OPENSSL_VERSION); }

}  // namespace cuttle::tls
