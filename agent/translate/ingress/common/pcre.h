#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "cuttle/v1/route.pb.h"

// nginx's regular expressions are PCRE's, and ours are RE2's. Pure. An error is a clause that says
// what cannot be expressed.
namespace cuttle::translate::ingress {

// With the same groups.
absl::StatusOr<std::string> ToRe2(std::string_view pcre, bool any_case);

// For a location, without its `order`.
absl::StatusOr<v1::PathSearch> ToPathSearch(std::string_view pcre, bool any_case);

}  // namespace cuttle::translate::ingress
