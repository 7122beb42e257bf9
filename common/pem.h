#pragma once

#include <cstddef>
#include <string_view>

namespace cuttle {

// How many certificates the text is meant to hold, by their last lines. OpenSSL and BoringSSL take
// a block whose first line is damaged for a comment, so a reader that gets fewer has lost one.
size_t CountCertificates(std::string_view pem);

}  // namespace cuttle
