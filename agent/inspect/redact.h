#pragma once

#include <string>
#include <string_view>

#include "cuttle/v1/snapshot.pb.h"

// Takes what is or may be secret out of what people are shown. Pure.
namespace cuttle::inspect {

inline constexpr std::string_view kRedacted = "[redacted]";

// Whether the name of a header or a query parameter suggests that it carries a credential.
bool IsSensitive(std::string_view name);

// A filter's JSON without the values that the schema calls secret or does not know, and without
// the user and query of URLs. Of a user's module that leaves only the top-level keys.
std::string RedactConfig(const v1::Filter& filter);

// Removes private keys, credentials, the value of each header that a rule sets, and sensitive
// values that it matches.
void Redact(v1::Resource& resource);

}  // namespace cuttle::inspect
