#pragma once

#include <optional>
#include <vector>

#include "common/json.h"
#include "filters/auth/readings.h"
#include "filters/common/principal.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::authorization {

// What a request is judged by. Valid during one hook.
class Subject {
 public:
  explicit Subject(sdk::Exchange x) : x_(x), principal_(Principal::Read(x).value_or(Principal{})) {}

  [[nodiscard]] bool anonymous() const { return principal_.id.empty(); }
  [[nodiscard]] const Principal& principal() const { return principal_; }

  // Only a request that is metered can run out. The host then refuses it, whatever is decided.
  void Meter() { metered_ = true; }
  [[nodiscard]] bool IsOutOfTime() const { return metered_ && x_.CpuBudget().count() == 0; }

  // An object. It is parsed on first use, as most configs need only roles and scopes.
  const json::Node& claims() {
    if (claims_.has_value()) return *claims_;
    absl::StatusOr<json::Node> typed =
        json::Parse(x_.Attribute(kPrincipalClaimsAttribute).value_or(""));
    if (typed.ok() && typed->is_map()) return claims_.emplace(*std::move(typed));
    // A module may have set the principal alone.
    return claims_.emplace(json::StringMap(principal_.attributes));
  }

  // Made once, as each of many rules may ask.
  const std::vector<std::string_view>& path_readings() {
    if (path_readings_.empty()) path_readings_ = auth::PathReadingsOf(x_);
    return path_readings_;
  }
  [[nodiscard]] std::vector<std::string_view> rewritten_paths() const {
    return auth::RewrittenPathsOf(x_);
  }

 private:
  sdk::Exchange x_;
  Principal principal_;
  bool metered_ = false;
  std::optional<json::Node> claims_;
  std::vector<std::string_view> path_readings_;
};

}  // namespace cuttle::filters::authorization
