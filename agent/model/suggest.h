#pragma once

#include <span>
#include <string>
#include <string_view>

namespace cuttle::model {

// ` Did you mean "x"?` for the candidate that `word` is a slip for, and otherwise nothing.
std::string Suggest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace cuttle::model
