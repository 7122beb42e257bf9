#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/json.h"
#include "filters/auth/gate.h"
#include "filters/common/config_reader.h"
#include "filters/common/principal.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::auth {

// Where a request has its bearer token, and what the token's claims must say.
class Bearer {
 public:
  static constexpr size_t kMaxTokenBytes = 16 << 10;

  // `own_name` is the audience that a token may name if the config lists none. It may be empty.
  Bearer(sdk::Config config, const ConfigReader& in, std::string_view default_roles_claim,
         std::string own_name = "");

  // Empty if there is none. It may point into `storage`.
  [[nodiscard]] std::string_view Token(sdk::Exchange x, std::string& storage) const;

  // Checks the token's purpose, audience, binding and scopes. The id is empty if there is no
  // subject. The error is PermissionDenied if only a scope is missing. A cache of the result must
  // have `certificates`, the client's PEM, in its key.
  [[nodiscard]] absl::StatusOr<Principal> PrincipalOf(const json::Node& claims,
                                                      std::string_view certificates) const;

  // Answers as RFC 6750, section 3.1 has it, unless the gate tolerates the failure.
  [[nodiscard]] sdk::Verdict Refuse(sdk::Exchange x, const Gate& gate, std::string_view prefix,
                                    const absl::Status& why) const;

 private:
  [[nodiscard]] bool IsForUs(const json::Node& audience) const;

  sdk::Config config_;
  std::string header_;
  std::string prefix_;
  std::string cookie_;
  std::string query_parameter_;

  std::string subject_claim_;
  std::string name_claim_;
  std::string roles_claim_;
  std::string scopes_claim_;
  std::vector<std::string> audiences_;
  std::vector<std::string> required_scopes_;
  std::string own_name_;
  mutable std::atomic<std::chrono::steady_clock::time_point> next_report_;
};

// Values of WWW-Authenticate.
inline constexpr std::string_view kBearerChallenge = "Bearer";
inline constexpr std::string_view kInvalidTokenChallenge = R"(Bearer error="invalid_token")";
std::string InsufficientScopeChallenge(const std::vector<std::string>& scopes);

// Checks `exp` and `nbf`, where the claims have them, and returns how long they remain good.
absl::StatusOr<std::chrono::duration<double>> Lifetime(const json::Node& claims,
                                                       std::chrono::duration<double> leeway);

}  // namespace cuttle::filters::auth
