// Tokens, key sets and the JSON that they are made of. The input is a header and claims, a line
// each, which are then signed. It is also tried as a token and as a key set.

#include <openssl/hmac.h>

#include <array>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "filters/jwt/token.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

using filters::jwt::Key;
using filters::jwt::Verify;

constexpr std::string_view kSecret = "no input has a token signed with this";

std::string Sign(std::string_view header, std::string_view claims) {
  const std::string text =
      absl::StrCat(absl::WebSafeBase64Escape(header), ".", absl::WebSafeBase64Escape(claims));
  std::array<char, 32> digest = {};
  CHECK(HMAC(EVP_sha256(), kSecret.data(), kSecret.size(),
             reinterpret_cast<const uint8_t*>(text.data()), text.size(),
             reinterpret_cast<uint8_t*>(digest.data()), nullptr) != nullptr);
  return absl::StrCat(text, ".", absl::WebSafeBase64Escape({digest.data(), digest.size()}));
}

// A number may change its spelling once, as -0.0 does.
void CheckIsWrittenBack(const json::Node& json) {
  const absl::StatusOr<json::Node> again = json::Parse(json::Dump(json));
  CHECK(again.ok()) << json::Dump(json) << ": " << again.status();
  CHECK_EQ(json::Dump(json::Parse(json::Dump(*again)).value()), json::Dump(*again));
}

void FuzzJwt(std::string_view input) {
  const std::array<Key, 1> keys = {Key::FromSecret(kSecret)};
  CHECK(!Verify(input, keys, {}).ok());
  CheckIsWrittenBack(json::String(input));

  const std::pair<std::string_view, std::string_view> lines =
      absl::StrSplit(input, absl::MaxSplits('\n', 1));
  const json::Node header = json::Parse(lines.first).value_or(json::Node());
  const json::Node claims = json::Parse(lines.second).value_or(json::Node());
  CheckIsWrittenBack(claims);
  const std::string token = Sign(lines.first, lines.second);
  const auto verified = Verify(token, keys, {});
  CHECK_EQ(verified.ok(),
           header["alg"].string() == "HS256" && header["crit"].is_null() && claims.is_map())
      << verified.status();
  if (verified.ok()) CHECK_EQ(json::Dump(verified->claims), json::Dump(claims));

  // A token has one spelling.
  std::string changed = token;
  changed[token.size() - 1 - (input.size() % 3 == 0 ? 0 : input.size() % token.size())] ^= 1;
  CHECK(!Verify(changed, keys, {}).ok()) << changed;

  // The keys of a set are public, so none may verify what a secret has signed.
  if (const auto set = Key::FromSet(claims); set.ok()) CHECK(!Verify(token, *set, {}).ok());
}

const bool kJwtRegistered = Register({"jwt", FuzzJwt, /*max_bytes=*/2048});

}  // namespace
}  // namespace cuttle::fuzz
