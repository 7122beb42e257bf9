#include "filters/auth/bearer.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "filters/auth/certificate.h"
#include "filters/auth/claims.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::auth {
namespace {

constexpr std::chrono::seconds kReportInterval(10);

std::string_view Cookie(sdk::Exchange x, std::string_view name) {
  for (const sdk::Header& header : x.request().All()) {
    if (!absl::EqualsIgnoreCase(header.name, "cookie")) continue;
    for (std::string_view pair : absl::StrSplit(header.value, ';')) {
      pair = absl::StripAsciiWhitespace(pair);
      if (absl::ConsumePrefix(&pair, name) && absl::ConsumePrefix(&pair, "=")) return pair;
    }
  }
  return "";
}

// These are for the provider alone, though RFC 7662 has an endpoint call them active. No standard
// marks them: these are the marks in use.
bool IsRefreshToken(const json::Node& claims) {
  const std::string_view keycloak_type = claims["typ"].string();
  return claims["token_type"].string() == "refresh_token" ||
         claims["token_use"].string() == "refresh_token" || keycloak_type == "Refresh" ||
         keycloak_type == "Offline";
}

// OpenID Connect Back-Channel Logout only recommends a "typ" header, but requires this member.
bool IsLogoutToken(const json::Node& claims) {
  return !claims["events"]["http://schemas.openid.net/event/backchannel-logout"].is_null();
}

// RFC 7800: a token with "cnf" is good only with proof of a key. The one proof that we can check is
// the TLS handshake's (RFC 8705, section 3), for which the certificate needs no trusted issuer.
absl::Status CheckBinding(const json::Node& confirmation, std::string_view certificates) {
  if (confirmation.is_null()) return absl::OkStatus();
  std::string thumbprint;
  if (!confirmation.is_map() || confirmation.children.size() != 1 ||
      !absl::WebSafeBase64Unescape(confirmation["x5t#S256"].string(), &thumbprint) ||
      thumbprint.empty()) {
    return absl::UnauthenticatedError("it is bound to a key in a way that is not supported");
  }
  if (absl::BytesToHexString(thumbprint) != CertificateNames::OfFirst(certificates).fingerprint) {
    return absl::UnauthenticatedError("it is bound to a certificate that the client has not shown");
  }
  return absl::OkStatus();
}

}  // namespace

Bearer::Bearer(sdk::Config config, const ConfigReader& in, std::string_view default_roles_claim,
               std::string own_name)
    : config_(config),
      audiences_(in.Strings("audiences")),
      required_scopes_(in.Strings("requiredScopes")),
      own_name_(std::move(own_name)) {
  if (in.Has("audiences") && audiences_.empty()) in.Fail("audiences", "must not be empty");
  const ConfigReader token = in.Object("token");
  header_ = token.HeaderName("header", "authorization");
  prefix_ = token.String("prefix", "Bearer ");
  cookie_ = token.String("cookie");
  query_parameter_ = token.String("queryParameter");

  const ConfigReader claims = in.Object("claims");
  subject_claim_ = claims.String("subject", "sub");
  name_claim_ = claims.String("name", "name");
  roles_claim_ = claims.String("roles", default_roles_claim);
  scopes_claim_ = claims.String("scopes", "scope");
}

std::string_view Bearer::Token(sdk::Exchange x, std::string& storage) const {
  std::string_view token = header_.empty() ? "" : x.request().Get(header_).value_or("");
  if (absl::StartsWithIgnoreCase(token, prefix_)) token.remove_prefix(prefix_.size());
  token = absl::StripLeadingAsciiWhitespace(token);
  if (token.empty() && !cookie_.empty()) token = Cookie(x, cookie_);
  if (token.empty() && !query_parameter_.empty()) {
    token = storage = QueryParameter(x.Get(CUTTLE_QUERY), query_parameter_).value_or("");
  }
  return token;
}

// RFC 7519, section 4.1.3: whoever is not among a token's audiences must reject it.
bool Bearer::IsForUs(const json::Node& audience) const {
  if (!audiences_.empty()) {
    return absl::c_linear_search(audiences_, "*") || ClaimIsAnyOf(audience, audiences_);
  }
  const bool names_none = audience.is_null() || (audience.is_list() && audience.children.empty());
  if (names_none || (!own_name_.empty() && ClaimIsAnyOf(audience, {own_name_}))) return true;
  // Again and again, because the end of any other trouble erases the report.
  const auto now = std::chrono::steady_clock::now();
  if (now >= next_report_.load()) {
    const bool first = next_report_.exchange(now + kReportInterval).time_since_epoch().count() == 0;
    constexpr std::string_view kAdvice =
        "tokens that name an audience are refused, as no audience is configured. List yours in "
        "audiences (in the config file, audience), or \"*\" to accept any application's tokens";
    if (first) sdk::Log(CUTTLE_LOG_WARNING, kAdvice);
    config_.Report(kAdvice);
  }
  return false;
}

absl::StatusOr<Principal> Bearer::PrincipalOf(const json::Node& claims,
                                              std::string_view certificates) const {
  if (IsRefreshToken(claims)) return absl::UnauthenticatedError("it is a refresh token");
  if (IsLogoutToken(claims)) return absl::UnauthenticatedError("it is a logout token");
  if (!IsForUs(claims["aud"])) return absl::UnauthenticatedError("it is for another audience");
  ABSL_RETURN_IF_ERROR(CheckBinding(claims["cnf"], certificates));
  const json::Node& subject = FindClaim(claims, subject_claim_);
  Principal principal{
      .id =
          std::string(subject.type == json::Node::Type::kInteger ? subject.text : subject.string()),
      .name = std::string(FindClaim(claims, name_claim_).string()),
  };
  if (!roles_claim_.empty()) principal.roles = ClaimList(FindClaim(claims, roles_claim_), ',');
  if (!scopes_claim_.empty()) principal.scopes = ClaimList(FindClaim(claims, scopes_claim_), ' ');
  for (const std::string& scope : required_scopes_) {
    if (!absl::c_linear_search(principal.scopes, scope)) {
      return absl::PermissionDeniedError(absl::StrCat("it lacks the scope ", scope));
    }
  }
  return principal;
}

sdk::Verdict Bearer::Refuse(sdk::Exchange x, const Gate& gate, std::string_view prefix,
                            const absl::Status& why) const {
  if (gate.Tolerates(x, Gate::Failure::kBadCredentials)) return sdk::kContinue;
  const std::string message = absl::StrCat(prefix, why.message());
  if (!absl::IsPermissionDenied(why)) {
    return ReplyUnauthorized(x, gate.error_format(), gate.provider(), kInvalidTokenChallenge,
                             message);
  }
  const std::string challenge = InsufficientScopeChallenge(required_scopes_);
  return ReplyError(x, gate.error_format(),
                    {.status = 403,
                     .error = "forbidden",
                     .message = message,
                     .details = json::Map({{"provider", json::String(gate.provider())}}),
                     .headers = {{"www-authenticate", challenge}}});
}

std::string InsufficientScopeChallenge(const std::vector<std::string>& scopes) {
  constexpr std::string_view kChallenge = R"(Bearer error="insufficient_scope")";
  const std::string list = absl::StrJoin(scopes, " ");
  const bool quotable = std::ranges::all_of(
      list, [](char c) { return absl::ascii_isprint(c) && c != '"' && c != '\\'; });
  return quotable ? absl::StrCat(kChallenge, ", scope=\"", list, "\"") : std::string(kChallenge);
}

absl::StatusOr<std::chrono::duration<double>> Lifetime(const json::Node& claims,
                                                       std::chrono::duration<double> leeway) {
  using Seconds = std::chrono::duration<double>;
  const json::Node& expiry = claims["exp"];
  const json::Node& start = claims["nbf"];
  if ((!expiry.is_null() && !expiry.number()) || (!start.is_null() && !start.number())) {
    return absl::UnauthenticatedError("its times are not numbers");
  }
  const Seconds now = std::chrono::system_clock::now().time_since_epoch();
  if (Seconds(start.number().value_or(0)) > now + leeway) {
    return absl::UnauthenticatedError("it is not valid yet");
  }
  if (expiry.is_null()) return Seconds::max();
  const Seconds left = Seconds(*expiry.number()) + leeway - now;
  if (left <= Seconds::zero()) return absl::UnauthenticatedError("it has expired");
  return left;
}

}  // namespace cuttle::filters::auth
