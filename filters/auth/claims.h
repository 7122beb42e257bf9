#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/json.h"

namespace cuttle::filters::auth {

// The claim of that very name, or else the nested one that its dots lead to. Null if there is none.
const json::Node& FindClaim(const json::Node& claims, std::string_view name);

// A string as it is, and anything else as JSON.
std::string ClaimText(const json::Node& claim);

// The strings of a list, or the items of one string.
std::vector<std::string> ClaimList(const json::Node& claim, char separator);

// What separates the items of a list in a header of this name, which is in lower case.
char ListSeparatorOf(std::string_view header);

// Whether the claim is one of `values`, or is a list that holds one.
bool ClaimIsAnyOf(const json::Node& claim, const std::vector<std::string>& values);

}  // namespace cuttle::filters::auth
