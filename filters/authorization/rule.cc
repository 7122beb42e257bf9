#include "filters/authorization/rule.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "filters/auth/claims.h"

namespace cuttle::filters::authorization {

bool HasAny(const std::vector<std::string>& held, const std::vector<std::string>& wanted) {
  return wanted.empty() || std::ranges::find_first_of(held, wanted) != held.end();
}

bool HasAll(const std::vector<std::string>& held, const std::vector<std::string>& wanted) {
  return std::ranges::all_of(wanted,
                             [&](const auto& one) { return absl::c_linear_search(held, one); });
}

Rule::Rule(const ConfigReader& in)
    : name_(in.String("name")),
      allows_(in.Enum<bool>("action", {{"allow", true}, {"deny", false}})),
      methods_(in.Strings("methods")),
      paths_(in, "paths"),
      principals_(in.Strings("principals")),
      roles_(in.Strings("roles")),
      scopes_(in.Strings("scopes")) {
  // "One of none" would be taken for no condition at all, and the rule would match everyone.
  for (const std::string_view key : {"methods", "paths", "principals", "roles"}) {
    if (in.Has(key) && in.Strings(key).empty()) in.Fail(key, "must not be empty");
  }
  const ConfigReader claims = in.Object("claims");
  for (const std::string& name : claims.Keys()) claims_.emplace_back(name, claims.Strings(name));
}

bool Rule::Matches(sdk::Exchange x, Subject& subject) const {
  // Some backends take "delete" for DELETE.
  const std::string_view method = x.Get(CUTTLE_METHOD);
  const auto is_method = [&](std::string_view one) {
    // A backend answers HEAD by running its GET.
    return absl::EqualsIgnoreCase(one, method) || (!allows_ && absl::EqualsIgnoreCase(one, "GET") &&
                                                   absl::EqualsIgnoreCase(method, "HEAD"));
  };
  if (!methods_.empty() && std::ranges::none_of(methods_, is_method)) return false;

  if (!paths_.empty() && !(allows_ ? paths_.SurelyMatch(x.Get(CUTTLE_PATH))
                                   : paths_.MayMatch(subject.path_readings()))) {
    return false;
  }

  const Principal& principal = subject.principal();
  return (principals_.empty() || absl::c_linear_search(principals_, principal.id)) &&
         HasAny(principal.roles, roles_) && HasAll(principal.scopes, scopes_) &&
         std::ranges::all_of(claims_, [&](const auto& claim) {
           return auth::ClaimIsAnyOf(auth::FindClaim(subject.claims(), claim.first), claim.second);
         });
}

}  // namespace cuttle::filters::authorization
