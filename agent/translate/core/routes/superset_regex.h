#pragma once

#include <string>
#include <string_view>

// A rule with a match that cannot be evaluated answers 500. If the match were just dropped, a wider
// rule would serve its requests without the rule's guards. So a front end replaces it with a
// superset: a match that takes every request that it could have taken, and ranks at least as high.
// This is the part that they share. Pure.
namespace cuttle::translate {

// The effect of such a match, as a clause for status.
inline constexpr std::string_view kCouldMatch = "every request that it could match gets 500";

inline constexpr std::string_view kAnything = ".*";

// Such a character means itself in every dialect, and normalizing a path leaves it alone.
bool IsPlain(char c);

// The start of an expression without alternatives, as far as every match must begin with it.
std::string_view LiteralStart(std::string_view regex);

// A valid expression for all that `regex` could match as PCRE would read it.
std::string SupersetRegex(const std::string& regex);

}  // namespace cuttle::translate
