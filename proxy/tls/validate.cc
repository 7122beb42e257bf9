#include "proxy/tls/validate.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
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

// A list of every suite that OpenSSL has takes half of this.
constexpr size_t kMaxCipherListBytes = 8192;

// BoringSSL passes over the names that it does not know, as OpenSSL does.
std::vector<std::string> SuitesOf(SSL_CTX* context, const std::string& list) {
  std::vector<std::string> suites;
  if (SSL_CTX_set_cipher_list(context, list.c_str()) != 1) return suites;
  for (const SSL_CIPHER* const cipher : SSL_CTX_get_ciphers(context)) {
    const std::string_view name = SSL_CIPHER_get_name(cipher);
    if (std::ranges::count(kSuitesToChoose, name) > 0) suites.emplace_back(name);
  }
  return suites;
}

// OpenSSL's names for sets of suites that BoringSSL has, but does not know by those names. Passing
// over one of these after a '!' would leave its suites in.
std::string WithKnownAliases(std::string_view item) {
  static constexpr auto kAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"CBC", "SHA1:ECDHE-ECDSA-AES128-SHA256:ECDHE-RSA-AES128-SHA256"},
      {"SHA256", "ECDHE-ECDSA-AES128-SHA256:ECDHE-RSA-AES128-SHA256"},
      {"TLSv1.0", "ECDHE+SHA1"},
      {"TLSv1", "ECDHE+SHA1"},
      {"SSLv3", "kRSA+SHA1"},
  });
  const std::string_view action = item.substr(0, item.find_first_not_of("!-+"));
  for (const auto& [alias, meaning] : kAliases) {
    if (item.substr(action.size()) != alias) continue;
    return absl::StrCat(action, absl::StrReplaceAll(meaning, {{":", absl::StrCat(":", action)}}));
  }
  return std::string(item);
}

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

absl::StatusOr<CipherList> ParseCipherList(std::string_view text) {
  if (text.size() > kMaxCipherListBytes || !std::ranges::all_of(text, absl::ascii_isprint)) {
    return absl::InvalidArgumentError(
        absl::StrCat("it is not at most ", kMaxCipherListBytes, " printable characters"));
  }
  const crypto::ErrorScope errors;
  const bssl::UniquePtr<SSL_CTX> context = NewContext();
  CipherList list;
  std::vector<std::string> items;
  for (const std::string_view item :
       absl::StrSplit(text, absl::ByAnyChar(":, ;"), absl::SkipEmpty())) {
    // Every key and suite that is served meets OpenSSL's level 2, and BoringSSL has no levels.
    if (item.starts_with("@SECLEVEL=")) {
      if (item.size() != 11 || item.back() > '2') list.unavailable.emplace_back(item);
      continue;
    }
    items.push_back(WithKnownAliases(item));
    // The suites of TLS 1.3 are always on, and this list does not choose them in OpenSSL either.
    const bool adds = absl::ascii_isalnum(item.front()) && !item.starts_with("TLS_");
    if (adds && SuitesOf(context.get(), items.back()).empty()) list.unavailable.emplace_back(item);
  }
  list.suites = SuitesOf(context.get(), absl::StrJoin(items, ":"));
  if (list.suites.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("it selects none of ", absl::StrJoin(kSuitesToChoose, ", ")));
  }
  return list;
}

std::string LibraryName() { return OpenSSL_version(OPENSSL_VERSION); }

}  // namespace cuttle::tls
