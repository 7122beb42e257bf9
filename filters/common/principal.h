#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/json.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters {

// The principal as JSON, and its id alone.
inline constexpr std::string_view kPrincipalAttribute = "principal";
inline constexpr std::string_view kPrincipalIdAttribute = "principal.id";
// Its claims as a JSON object, with their own types.
inline constexpr std::string_view kPrincipalClaimsAttribute = "principal.claims";
// The namespaces that configured the filter which found it, or nothing for the administrator. Any
// tenant can give a principal any id, so an id identifies someone only together with this.
inline constexpr std::string_view kAuthenticatedByAttribute = "principal.authenticatedBy";
// The WWW-Authenticate value of the last authentication filter that let the request go on.
inline constexpr std::string_view kChallengeAttribute = "auth.challenge";
// "true" if the request's path is exempt from authentication, and so from authorization.
inline constexpr std::string_view kAuthSkippedAttribute = "auth.skipped";

// Who an authentication filter has found the client to be.
struct Principal {
  // Empty if no filter has authenticated the request.
  static std::optional<Principal> Read(sdk::Exchange x);

  // As the attribute has it.
  [[nodiscard]] std::string Dump() const;

  std::string id = {};
  std::string name = {};
  std::string provider = {};
  std::vector<std::string> roles = {};
  std::vector<std::string> scopes = {};
  // A value that was not a string is here as JSON text.
  std::vector<std::pair<std::string, std::string>> attributes = {};
};

}  // namespace cuttle::filters
