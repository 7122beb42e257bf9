#include "filters/basic_auth/password_hash.h"

#include <apr_md5.h>
#include <crypt.h>
#include <openssl/mem.h>
#include <openssl/sha.h>

#include <array>
#include <memory>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "filters/auth/digest.h"
#include "re2/re2.h"

namespace cuttle::filters::basic_auth {
namespace {

// Each step doubles the time, and this one takes about a second.
constexpr int kMaxCost = 14;
// SHA-crypt takes longer for a longer password, and the client chooses that.
constexpr int kMaxRounds = 200'000;

bool EqualInConstantTime(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

// `encoded` is the digest and then the salt, which {SHA} lacks.
bool Sha1Matches(std::string_view encoded, std::string_view password) {
  std::string stored;
  if (!absl::Base64Unescape(encoded, &stored) || stored.size() < SHA_DIGEST_LENGTH) return false;
  const std::string salted = absl::StrCat(password, stored.substr(SHA_DIGEST_LENGTH));
  std::array<uint8_t, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const uint8_t*>(salted.data()), salted.size(), digest.data());
  return CRYPTO_memcmp(digest.data(), stored.data(), digest.size()) == 0;
}

bool Apr1Matches(const std::string& hash, const std::string& password) {
  std::array<char, 64> result{};
  return apr_md5_encode(password.c_str(), hash.c_str(), result.data(), result.size()) ==
             APR_SUCCESS &&
         EqualInConstantTime(result.data(), hash);
}

bool CryptMatches(const std::string& hash, const std::string& password) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* const result =
      crypt_rn(password.c_str(), hash.c_str(), scratch.get(), sizeof *scratch);
  return result != nullptr && EqualInConstantTime(result, hash);
}

}  // namespace

absl::Status CheckHash(std::string_view hash, bool legacy) {
  static const LazyRE2 kBcrypt = {R"(\$2[aby]\$(\d\d)\$[./A-Za-z0-9]{53})"};
  static const LazyRE2 kWithRounds = {R"(\$[56]\$rounds=(\d{1,9})\$[^$]*\$[./A-Za-z0-9]{43,86})"};
  static const LazyRE2 kLegacy = {
      R"(\$(apr1|1)\$[^$]{0,8}\$[./A-Za-z0-9]{22}|\$[56]\$[^$=]{0,16}\$[./A-Za-z0-9]{43,86}|)"
      R"([./A-Za-z0-9]{13}|\{S?SHA\}[+/A-Za-z0-9]{27,128}={0,2}|\{PLAIN\}.+)"};
  if (int cost = 0; RE2::FullMatch(hash, *kBcrypt, &cost) && cost >= 4) {
    if (cost <= kMaxCost) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat("has a bcrypt cost above ", kMaxCost));
  }
  if (!legacy) return absl::InvalidArgumentError("has no bcrypt hash. Make one with htpasswd -B");
  if (int rounds = 0; RE2::FullMatch(hash, *kWithRounds, &rounds)) {
    if (rounds <= kMaxRounds) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat("has more than ", kMaxRounds, " rounds"));
  }
  if (RE2::FullMatch(hash, *kLegacy)) return absl::OkStatus();
  return absl::InvalidArgumentError("has no hash of a known kind. Make one with htpasswd -B");
}

bool HashMatches(const std::string& hash, const std::string& password) {
  // The libraries would take a NUL for the password's end.
  if (absl::StrContains(password, '\0')) return false;
  std::string_view rest = hash;
  if (absl::ConsumePrefix(&rest, "{SHA}") || absl::ConsumePrefix(&rest, "{SSHA}")) {
    return Sha1Matches(rest, password);
  }
  if (absl::ConsumePrefix(&rest, "{PLAIN}")) {
    return auth::DigestOf({rest}) == auth::DigestOf({password});
  }
  return hash.starts_with("$apr1$") ? Apr1Matches(hash, password) : CryptMatches(hash, password);
}

}  // namespace cuttle::filters::basic_auth
