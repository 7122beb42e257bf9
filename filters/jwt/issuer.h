#pragma once

#include <string_view>

#include "common/json.h"

// Compares issuers. RFC 7519 has them compared exactly, but two large providers document several
// spellings of theirs: Google leaves out the scheme, and Microsoft Entra has one for each version
// of its tokens, and a template with "{tenantid}" that stands for all of its tenants.
namespace cuttle::filters::jwt {

// Whether two issuers differ at most in a last slash.
bool SameIssuer(std::string_view a, std::string_view b);

// Whether the discovery document at `configured` may call its issuer `announced`.
bool MayAnnounce(std::string_view configured, std::string_view announced);

// Whether a token with these claims is from `issuer`.
bool IsFrom(const json::Node& claims, std::string_view issuer);

// Whether a key whose JWK has this "issuer" may sign these claims. Entra publishes the keys of
// several tenants in one set.
bool MaySign(std::string_view key_issuer, const json::Node& claims);

}  // namespace cuttle::filters::jwt
