#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "filters/common/config_reader.h"
#include "filters/common/json.h"
#include "filters/common/principal.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::auth {

// Where a request has its bearer token, and what the token's claims must say.
class Bearer {
 public:
  static constexpr size_t kMaxTokenBytes = 16 << 10;

  Bearer(const ConfigReader& in, std::string_view default_roles_claim);

  // Empty if there is none. It may point into `storage`.
  [[nodiscard]] std::string_view Token(sdk::Exchange x, std::string& storage) const;

  // Checks the audience and the scopes. The id is empty if there is no subject.
  [[nodiscard]] absl::StatusOr<Principal> PrincipalOf(const Json& claims) const;

 private:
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
};

// Checks `exp` and `nbf`, where the claims have them, and returns how long they remain good.
absl::StatusOr<std::chrono::duration<double>> Lifetime(const Json& claims,
                                                       std::chrono::duration<double> leeway);

}  // namespace cuttle::filters::auth
