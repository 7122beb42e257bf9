#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

// The hashes of htpasswd files. Libraries compute them all. Any thread may call these.
namespace cuttle::filters::basic_auth {

// Without `legacy`, only bcrypt will do. An error follows "line N", and quotes nothing.
absl::Status CheckHash(std::string_view hash, bool legacy);

// CheckHash must have accepted `hash`.
bool HashMatches(const std::string& hash, const std::string& password);

}  // namespace cuttle::filters::basic_auth
