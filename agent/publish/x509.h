#pragma once

#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "common/crypto/pem.h"

// Reads and issues the certificates that Cuttle's own parts know each other by. No I/O. A caller
// clears BoringSSL's error queue when it is done.
namespace cuttle::publish::x509 {

using crypto::Certificates;

struct Profile {
  std::string_view common_name;
  absl::Duration life;
  // As X509V3_EXT_nconf_nid reads them. Both are null for a CA.
  const char* purpose;
  const char* names;
};

inline constexpr absl::Duration kLeafLife = absl::Hours(24 * 365);
inline constexpr Profile kCa = {"Cuttle discovery CA", absl::Hours(24 * 3650)};

// Empty if the PEM text holds none or any is damaged, so that no part passes for the whole.
Certificates ReadCertificates(const std::string& pem);
// Null if the PEM text holds none, or an encrypted one.
bssl::UniquePtr<EVP_PKEY> ReadKey(const std::string& pem);

std::string ToPem(const Certificates& certificates);
std::string ToPem(const EVP_PKEY* key);

// Whether Issue made it.
bool IsOurs(const bssl::UniquePtr<X509>& certificate);
bool IsSelfSigned(const bssl::UniquePtr<X509>& certificate);
bool ExpiresBy(const X509* certificate, absl::Time time);
// Whether it has less than a third of its life left, or is not valid yet.
bool IsDue(const X509* certificate, const Profile& profile, absl::Time now);

bssl::UniquePtr<EVP_PKEY> NewKey();

// A null `issuer` makes a root. Returns null if `issuer_key` is not one that can sign.
bssl::UniquePtr<X509> Issue(const Profile& profile, EVP_PKEY* key, X509* issuer,
                            EVP_PKEY* issuer_key, absl::Time now);

}  // namespace cuttle::publish::x509
