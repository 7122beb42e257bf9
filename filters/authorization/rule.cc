#include "filters/authorization/rule.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "filters/auth/claims.h"

namespace cuttle::filters::authorization {
namespace {

bool HasItem(std::string_view list, std::string_view separators,
             const std::vector<std::string>& wanted) {
  return absl::c_any_of(absl::StrSplit(list, absl::ByAnyChar(separators)),
                        [&](std::string_view item) {
                          return absl::c_linear_search(wanted, absl::StripAsciiWhitespace(item));
                        });
}

}  // namespace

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

bool Rule::Matches(std::string_view method, const std::vector<std::string_view>& paths,
                   Subject& subject) const {
  // Some backends take "delete" for DELETE.
  const auto is_method = [&](std::string_view one) {
    // A backend answers HEAD by running its GET.
    return absl::EqualsIgnoreCase(one, method) || (!allows_ && absl::EqualsIgnoreCase(one, "GET") &&
                                                   absl::EqualsIgnoreCase(method, "HEAD"));
  };
  if (!methods_.empty() && std::ranges::none_of(methods_, is_method)) return false;

  if (!paths_.empty() && !(allows_ ? paths_.SurelyMatch(paths) : paths_.MayMatch(paths))) {
    return false;
  }

  const Principal& principal = subject.principal();
  return (principals_.empty() || absl::c_linear_search(principals_, principal.id)) &&
         HasRole(principal) && HasScopes(principal) &&
         std::ranges::all_of(claims_, [&](const auto& claim) {
           return HasClaim(subject, claim.first, claim.second);
         });
}

// A service may join a list in a way that its filter was not told of. So in these three, a rule
// that denies also looks among the parts of a string, or a second group would hide the first.
bool Rule::HasRole(const Principal& principal) const {
  if (HasAny(principal.roles, roles_)) return true;
  return !allows_ && std::ranges::any_of(principal.roles, [&](std::string_view role) {
    return HasItem(role, ",|", roles_);
  });
}

bool Rule::HasScopes(const Principal& principal) const {
  if (HasAll(principal.scopes, scopes_)) return true;
  return !allows_ && std::ranges::all_of(scopes_, [&](const std::string& wanted) {
    return std::ranges::any_of(
        principal.scopes, [&](std::string_view scope) { return HasItem(scope, " ,|", {wanted}); });
  });
}

bool Rule::HasClaim(Subject& subject, std::string_view name,
                    const std::vector<std::string>& values) const {
  const json::Node& claim = auth::FindClaim(subject.claims(), name);
  // The claims of forward_auth are headers, named in lower case.
  if (const std::string lower = absl::AsciiStrToLower(name);
      claim.is_null() && lower != name && lower.starts_with("x-")) {
    return HasClaim(subject, lower, values);
  }
  if (auth::ClaimIsAnyOf(claim, values)) return true;
  if (!claim.is_string()) return false;
  if (name == "x-authentik-groups" || name == "x-authentik-entitlements") {
    return HasItem(claim.string(), "|", values);
  }
  return !allows_ && HasItem(claim.string(), name == "scope" || name == "scp" ? " " : ",|", values);
}

}  // namespace cuttle::filters::authorization
