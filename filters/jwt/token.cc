#include "filters/jwt/token.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "filters/auth/bearer.h"
#include "filters/jwt/issuer.h"

namespace cuttle::filters::jwt {
namespace {

// A token without a key id could otherwise cost a verification for every key of the set.
constexpr int kMaxAttempts = 8;

// Only one spelling of a part is accepted, so that a list of revoked tokens cannot be evaded by
// padding one.
std::optional<std::string> Decode(std::string_view part) {
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(part, &bytes) || absl::WebSafeBase64Escape(bytes) != part) {
    return std::nullopt;
  }
  return bytes;
}

std::optional<json::Node> DecodeObject(std::string_view part) {
  absl::StatusOr<json::Node> json = json::Parse(Decode(part).value_or(""));
  if (!json.ok() || !json->is_map()) return std::nullopt;
  return *std::move(json);
}

absl::Status Malformed() { return absl::UnauthenticatedError("it is malformed"); }

}  // namespace

absl::StatusOr<Token> Verify(std::string_view token, std::span<const Key> keys,
                             std::span<const Algorithm* const> allowed) {
  if (token.size() > auth::Bearer::kMaxTokenBytes) {
    return absl::UnauthenticatedError("it is too long");
  }
  const std::vector<std::string_view> parts = absl::StrSplit(token, absl::MaxSplits('.', 3));
  if (parts.size() != 3) return Malformed();
  const std::optional<json::Node> header = DecodeObject(parts[0]);
  const std::optional<std::string> signature = Decode(parts[2]);
  if (!header.has_value() || !signature.has_value()) return Malformed();
  if (!(*header)["crit"].is_null()) {
    return absl::UnauthenticatedError("it has a critical header that is not understood");
  }
  constexpr std::string_view kWrongAlgorithm = "its algorithm is not allowed";
  const Algorithm* const algorithm = Algorithm::Find((*header)["alg"].string());
  if (algorithm == nullptr) return absl::UnauthenticatedError(kWrongAlgorithm);

  const std::string_view key_id = (*header)["kid"].string();
  const std::string_view signed_text = token.substr(0, token.rfind('.'));
  std::string_view fault = "its key is unknown";
  bool named = false;
  int attempts = 0;
  for (const Key& key : keys) {
    if (!key_id.empty() && !key.id().empty()) {
      if (key.id() != key_id) continue;
      named = true;
    }
    if (!key.Serves(*algorithm, allowed)) {
      if (attempts == 0) fault = kWrongAlgorithm;
      continue;
    }
    if (key.Verifies(*algorithm, signed_text, *signature)) {
      std::optional<json::Node> claims = DecodeObject(parts[1]);
      if (!claims.has_value()) return Malformed();
      if (!MaySign(key.issuer(), *claims)) {
        return absl::UnauthenticatedError("its key belongs to another issuer");
      }
      const json::Node& type = (*header)["typ"];
      return Token{type.is_null() ? "jwt" : CanonicalType(type.string()), *std::move(claims)};
    }
    fault = "its signature is wrong";
    if (++attempts == kMaxAttempts) break;
  }
  return named ? absl::UnauthenticatedError(fault) : absl::NotFoundError(fault);
}

std::string CanonicalType(std::string_view type) {
  return std::string(absl::StripPrefix(absl::AsciiStrToLower(type), "application/"));
}

}  // namespace cuttle::filters::jwt
