#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/json.h"
#include "filters/jwt/key.h"

namespace cuttle::filters::jwt {

struct Token {
  // The "typ" header, as CanonicalType gives it. A token without one is a "jwt".
  std::string type;
  json::Node claims;
};

// Reads a token in JWS's compact form, if one of `keys` has signed it. Its claims are not parsed
// before that is known. An error is fit for the client. Its code is NotFound if the token names no
// key of these, so that newer keys might help.
absl::StatusOr<Token> Verify(std::string_view token, std::span<const Key> keys,
                             std::span<const Algorithm* const> allowed);

// A media type as RFC 7515, section 4.1.9 compares it: in lower case, and without "application/".
std::string CanonicalType(std::string_view type);

}  // namespace cuttle::filters::jwt
