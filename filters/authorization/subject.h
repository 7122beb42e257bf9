#pragma once

#include <optional>

#include "filters/common/json.h"
#include "filters/common/principal.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::authorization {

// Whom a request is judged for. Valid during one hook.
class Subject {
 public:
  explicit Subject(sdk::Exchange x) : x_(x), principal_(Principal::Read(x).value_or(Principal{})) {}

  [[nodiscard]] bool anonymous() const { return principal_.id.empty(); }
  [[nodiscard]] const Principal& principal() const { return principal_; }

  // An object. It is parsed on first use, as most configs need only roles and scopes.
  const Json& claims() {
    if (claims_.has_value()) return *claims_;
    absl::StatusOr<Json> typed = Json::Parse(x_.Attribute(kPrincipalClaimsAttribute).value_or(""));
    if (typed.ok() && typed->object() != nullptr) return claims_.emplace(*std::move(typed));
    // A module may have set the principal alone.
    return claims_.emplace(
        Json::Object(principal_.attributes.begin(), principal_.attributes.end()));
  }

 private:
  sdk::Exchange x_;
  Principal principal_;
  std::optional<Json> claims_;
};

}  // namespace cuttle::filters::authorization
