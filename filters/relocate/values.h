#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"

// Finds the part of a header's value that names a place. Each function, and each Change, returns
// nothing for a value that stays as it is.
namespace cuttle::filters::relocate {

using Change = absl::FunctionRef<std::optional<std::string>(std::string_view)>;

std::optional<std::string> ChangeRefreshUrl(std::string_view value, Change change);
std::optional<std::string> ChangeCookieAttribute(std::string_view cookie,
                                                 std::string_view attribute, Change change);

// These cut off what they name from the start of `text`. Prefixes are compared without case.
std::string_view TakeUntil(std::string_view& text, std::string_view characters);
bool Consume(std::string_view& text, std::string_view prefix);

}  // namespace cuttle::filters::relocate
