#include "filters/auth/gate.h"

#include <tuple>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "filters/auth/claims.h"
#include "filters/auth/readings.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::auth {
namespace {

// The headers whose client copies are gone. What has one of these names now is a filter's.
constexpr std::string_view kCleanedAttribute = "auth.cleaned";

// The provider and the headers' names are copied into the identity of each key and user.
constexpr size_t kMaxNameBytes = 256;
constexpr size_t kMaxAuthenticatedByBytes = 512;
constexpr size_t kMaxClaimHeaders = 64;

bool CanCarryIdentity(const ConfigReader& in, std::string_view key, std::string_view header) {
  if (header.size() <= kMaxNameBytes && IsEditableHeader(header)) return true;
  in.Fail(key, "is not a header that a filter can set");
  return false;
}

// A backend's parser drops the space around a value, and would take " admin" for "admin".
bool SurvivesAsHeader(std::string_view value) {
  return IsHeaderValue(value) && absl::StripAsciiWhitespace(value) == value;
}

// Leaves out an item that a backend would read as others. Authorization still sees it, or a rule
// that denies the group "cn=banned,ou=groups" would never match.
std::string JoinForHeader(std::vector<std::string> items) {
  std::erase_if(items, [](const std::string& item) {
    return absl::StrContains(item, ',') || !SurvivesAsHeader(item);
  });
  return absl::StrJoin(items, ",");
}

}  // namespace

size_t Identity::bytes() const {
  size_t total = id.size() + principal.size() + claims.size() + authenticated_by.size();
  for (const auto& [name, value] : headers) total += name.size() + value.size();
  return total;
}

Tally::Tally(sdk::Config config)
    : allowed(config.Counter("allowed_total", "Requests that the filter checked and allowed.")),
      refused(config.Counter("refused_total", "Requests that the filter refused.")) {}

Gate::Gate(sdk::Config config, const ConfigReader& in, std::string_view id, std::string challenge)
    : provider_(in.String("provider", id)),
      authenticated_by_(in.String("authenticatedBy")),
      challenge_(std::move(challenge)),
      mode_(in.Enum<Mode>("mode", {{"required", Mode::kRequired},
                                   {"optional", Mode::kOptional},
                                   {"sufficient", Mode::kSufficient}})),
      finds_principal_(in.Bool("principal", true)),
      error_format_(ReadErrorFormat(in)),
      skip_paths_(in, "skipPaths"),
      tally_(config) {
  if (provider_.size() > kMaxNameBytes) {
    in.Fail("provider", absl::StrCat("may have at most ", kMaxNameBytes, " bytes"));
    provider_.clear();
  }

  if (authenticated_by_.size() > kMaxAuthenticatedByBytes) {
    in.Fail("authenticatedBy", "is too long");
    authenticated_by_.clear();
  }
  // The agent acts on this one, by adding `credentials` filters to a rule.
  std::ignore = in.Bool("forwardCredentials", true);

  const ConfigReader names = in.Object("identityHeaders");
  const auto identity_header = [&](std::string_view key) {
    std::string name = names.HeaderName(key, absl::StrCat("x-auth-", key));
    if (!name.empty() && !CanCarryIdentity(names, key, name)) name.clear();
    if (finds_principal_) Own(name);
    return name;
  };
  principal_header_ = identity_header("principal");
  roles_header_ = identity_header("roles");
  scopes_header_ = identity_header("scopes");

  const ConfigReader claims = in.Object("claimHeaders");
  for (const std::string& header : claims.Keys()) {
    if (claim_headers_.size() == kMaxClaimHeaders) {
      claims.Fail("", absl::StrCat("may have at most ", kMaxClaimHeaders, " headers"));
      break;
    }
    if (!CanCarryIdentity(claims, header, header)) break;
    claim_headers_.emplace_back(absl::AsciiStrToLower(header), claims.String(header));
    Own(claim_headers_.back().first);
  }
}

void Gate::Own(std::string header) {
  if (header.empty() || absl::c_linear_search(owned_, header)) return;
  absl::StrAppend(&owned_list_, header, ",");
  owned_.push_back(std::move(header));
}

absl::StatusOr<IdentityPtr> Gate::Identify(Principal principal, const json::Node& claims,
                                           std::string_view tenant) const {
  if (principal.id.empty()) return absl::UnauthenticatedError("it has no subject");
  if (!SurvivesAsHeader(principal.id)) {
    return absl::UnauthenticatedError("its subject cannot stand in a header");
  }
  principal.provider = provider_;
  if (principal.name.empty()) principal.name = principal.id;
  if (claims.is_map()) {
    for (const json::Node& claim : claims.children) {
      principal.attributes.emplace_back(claim.key, ClaimText(claim));
    }
  }

  Identity identity{.id = principal.id,
                    .principal = principal.Dump(),
                    .claims = claims.is_map() ? json::Dump(claims) : "{}",
                    .authenticated_by = authenticated_by_};
  if (!tenant.empty() && tenant != authenticated_by_) {
    absl::StrAppend(&identity.authenticated_by, authenticated_by_.empty() ? "" : ",", tenant);
  }
  const auto send = [&](const std::string& header, std::string value) {
    if (!header.empty()) identity.headers.emplace_back(header, std::move(value));
  };
  send(principal_header_, principal.id);
  send(roles_header_, JoinForHeader(principal.roles));
  send(scopes_header_, JoinForHeader(principal.scopes));
  for (const auto& [header, name] : claim_headers_) {
    const json::Node& claim = FindClaim(claims, name);
    const std::string value = claim.is_null() ? "" : ClaimText(claim);
    send(header, SurvivesAsHeader(value) ? value : "");
  }
  return std::make_shared<const Identity>(std::move(identity));
}

bool Gate::Exempts(sdk::Exchange x) const {
  if (x.Attribute(kSettledAttribute) == "true") {
    if (mode_ != Mode::kSufficient) x.SetAttribute(kSettledAttribute, "false");
  } else if (!skip_paths_.empty() && skip_paths_.SurelyMatch(PathReadingsOf(x))) {
    // Authorization is skipped only if every authentication filter was.
    if (!x.Attribute(kAuthSkippedAttribute)) x.SetAttribute(kAuthSkippedAttribute, "true");
  } else {
    if (finds_principal_) x.SetAttribute(kAuthSkippedAttribute, "false");
    return false;
  }
  RemoveClientCopies(x);
  return true;
}

bool Gate::Tolerates(sdk::Exchange x, Failure failure) const {
  if (mode_ == Mode::kSufficient ||
      (mode_ == Mode::kOptional && failure == Failure::kNoCredentials)) {
    RemoveClientCopies(x);
    if (!x.Attribute(kPrincipalIdAttribute)) x.SetAttribute(kChallengeAttribute, challenge_);
    return true;
  }
  tally_.refused.Add();
  return false;
}

sdk::Verdict Gate::Admit(sdk::Exchange x, const Identity& identity) const {
  Accept(x);
  if (!finds_principal_) return sdk::kContinue;
  x.SetAttribute(kChallengeAttribute, challenge_);
  return Introduce(x, identity);
}

void Gate::Accept(sdk::Exchange x) const {
  tally_.allowed.Add();
  RemoveClientCopies(x);
  if (mode_ == Mode::kSufficient) x.SetAttribute(kSettledAttribute, "true");
}

sdk::Verdict Gate::Introduce(sdk::Exchange x, const Identity& identity) {
  const bool replaces_another = x.Attribute(kPrincipalIdAttribute).has_value();
  for (const auto& [name, value] : identity.headers) {
    if (value.empty()) {
      if (replaces_another) x.request().Remove(name);
    } else if (!x.request().Set(name, value)) {
      return sdk::kFail;
    }
  }
  x.SetAttribute(kPrincipalAttribute, identity.principal);
  x.SetAttribute(kPrincipalIdAttribute, identity.id);
  x.SetAttribute(kPrincipalClaimsAttribute, identity.claims);
  x.SetAttribute(kAuthenticatedByAttribute, identity.authenticated_by);
  return sdk::kContinue;
}

sdk::Verdict Gate::Absent(sdk::Exchange x) const {
  if (Tolerates(x, Failure::kNoCredentials)) return sdk::kContinue;
  return ReplyUnauthorized(x, error_format_, provider_, challenge_);
}

sdk::Verdict Gate::Refuse(sdk::Exchange x, std::string_view message) const {
  if (Tolerates(x, Failure::kBadCredentials)) return sdk::kContinue;
  return ReplyUnauthorized(x, error_format_, provider_, challenge_, message);
}

sdk::Verdict Gate::ServiceFailed(sdk::Exchange x) const {
  return Refuse(x, "Authentication service unavailable");
}

sdk::Verdict Gate::CleanTrailers(sdk::Exchange x) const {
  for (const std::string& name : owned_) x.request_trailers().Remove(name);
  return sdk::kContinue;
}

void Gate::RemoveClientCopies(sdk::Exchange x) const {
  for (const std::string& name : consumed_) x.request().Remove(name);
  const std::string_view cleaned = x.Attribute(kCleanedAttribute).value_or("");
  if (cleaned.empty()) {
    for (const std::string& name : owned_) x.request().Remove(name);
    x.SetAttribute(kCleanedAttribute, owned_list_);
    return;
  }
  const std::vector<std::string_view> names = absl::StrSplit(cleaned, ',');
  for (const std::string& name : owned_) {
    if (!absl::c_linear_search(names, name)) x.request().Remove(name);
  }
  x.SetAttribute(kCleanedAttribute, absl::StrCat(cleaned, owned_list_));
}

}  // namespace cuttle::filters::auth
