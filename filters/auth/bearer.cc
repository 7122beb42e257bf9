#include "filters/auth/bearer.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "filters/auth/claims.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::auth {
namespace {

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

}  // namespace

Bearer::Bearer(const ConfigReader& in, std::string_view default_roles_claim)
    : audiences_(in.Strings("audiences")), required_scopes_(in.Strings("requiredScopes")) {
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

absl::StatusOr<Principal> Bearer::PrincipalOf(const Json& claims) const {
  if (!audiences_.empty() && !ClaimIsAnyOf(claims["aud"], audiences_)) {
    return absl::UnauthenticatedError("it is for another audience");
  }
  const Json& subject = FindClaim(claims, subject_claim_);
  Principal principal{
      .id = subject.integer().has_value() ? subject.Dump() : std::string(subject.text()),
      .name = std::string(FindClaim(claims, name_claim_).text()),
  };
  if (!roles_claim_.empty()) principal.roles = ClaimList(FindClaim(claims, roles_claim_), ',');
  if (!scopes_claim_.empty()) principal.scopes = ClaimList(FindClaim(claims, scopes_claim_), ' ');
  for (const std::string& scope : required_scopes_) {
    if (!absl::c_linear_search(principal.scopes, scope)) {
      return absl::UnauthenticatedError(absl::StrCat("it lacks the scope ", scope));
    }
  }
  return principal;
}

absl::StatusOr<std::chrono::duration<double>> Lifetime(const Json& claims,
                                                       std::chrono::duration<double> leeway) {
  using Seconds = std::chrono::duration<double>;
  const Json& expiry = claims["exp"];
  const Json& start = claims["nbf"];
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
