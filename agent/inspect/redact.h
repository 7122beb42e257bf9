#pragma once

#include <string>
#include <string_view>

#include "cuttle/v1/snapshot.pb.h"

// Takes what is or may be secret out of what people are shown. Pure.
namespace cuttle::inspect {

inline constexpr std::string_view kRedacted = "[redacted]";

// Whether the name of a header or a query parameter suggests that it carries a credential.
bool IsSensitive(std::string_view name);

// A filter's JSON without scripts, key sets, the values of headers and of keys that are named like
// secrets, and the user and query of URLs. Secrets belong in its credentials, but people err.
std::string RedactConfig(const std::string& json);

// Removes private keys, credentials, the value of each header that a rule sets, and sensitive
// values that it matches.
void Redact(v1::Resource& resource);

}  // namespace cuttle::inspect
