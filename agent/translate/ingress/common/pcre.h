#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "cuttle/v1/route.pb.h"

// nginx's regular expressions are PCRE's, and ours are RE2's, on bytes. Pure. An error is a clause
// that says what cannot be expressed. Nothing is compiled, so a result may still be too large for
// the filter or the route that gets it.
namespace cuttle::translate::ingress {

// With the same groups. Possessive repeats and atomic groups are taken where they only save time.
absl::StatusOr<std::string> ToRe2(std::string_view pcre, bool any_case);

// For a location, without its `order`. It also takes the lookarounds that hold at one known place:
// after a "^" and text that can match in only one way, or before the final "$". The groups of its
// `regex` are those of `pcre`.
absl::StatusOr<v1::PathSearch> ToPathSearch(std::string_view pcre, bool any_case);

}  // namespace cuttle::translate::ingress
