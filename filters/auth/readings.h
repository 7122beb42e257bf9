#pragma once

#include <string_view>
#include <vector>

#include "filters/sdk/cuttle_sdk.h"

// What common backends may take a request for. In each list the request's own comes first, and is
// usually the only one. The views last for one hook.
namespace cuttle::filters::auth {

std::vector<std::string_view> PathReadingsOf(sdk::Exchange x);
std::vector<std::string_view> MethodReadingsOf(sdk::Exchange x);
// Those of the path after the rule's rewrite. Empty if it has none that keeps a part of the path.
std::vector<std::string_view> RewrittenPathsOf(sdk::Exchange x);
// Where a later filter will rewrite the path, an earlier one gives the result in this attribute, in
// the form of CUTTLE_REWRITTEN_PATHS.
inline constexpr std::string_view kRewrittenPathsAttribute = "rewritten_paths";

struct Reading {
  std::string_view method;
  std::string_view path;
};

// Each of the methods with each of the paths. A service must allow them all.
std::vector<Reading> ReadingsOf(sdk::Exchange x);

}  // namespace cuttle::filters::auth
