#pragma once

#include <string_view>

namespace cuttle::tls {

// Compares two secrets in a time that depends only on their lengths.
bool SecretsEqual(std::string_view a, std::string_view b);

}  // namespace cuttle::tls
