#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// Each of these loads its argument with the TLS library that serves traffic, so that the agent
// never accepts what a proxy refuses. No message quotes its input.
namespace cuttle::tls {

struct CertificateInfo {
  // Lower case.
  std::vector<std::string> dns_names;
  // Seconds since the Unix epoch. A certificate past it is still served.
  int64_t not_after = 0;
};

// Describes the leaf.
absl::StatusOr<CertificateInfo> ValidateKeyPair(std::string_view chain_pem,
                                                std::string_view key_pem);

// CA certificates, and any CRLs that they have signed.
absl::Status ValidateCaBundle(std::string_view pem);
// At least one, and no certificate.
absl::Status ValidateCrls(std::string_view pem);

// For ServerContext::Options. `http`: the listener speaks HTTP itself.
absl::Status ValidateCipherSuites(const std::vector<std::string>& names);
absl::Status ValidateAlpnProtocols(const std::vector<std::string>& names, bool http);

// What a list in OpenSSL's syntax, such as "HIGH:!aNULL:!kRSA", comes to.
struct CipherList {
  // Those that ValidateCipherSuites accepts, in the list's order. There is at least one.
  std::vector<std::string> suites;
  // The items that ask for something which is not among them.
  std::vector<std::string> unavailable;
};
absl::StatusOr<CipherList> ParseCipherList(std::string_view text);

std::string LibraryName();

}  // namespace cuttle::tls
