#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cuttle {

// The bytes of a file, or of a Secret that was made from one, as UTF-8 with "\n" line ends. They
// must be UTF-8 unless a byte order mark says UTF-16, with no control character but tabs and line
// ends. An error reads "LINE: what", to follow "FILE:", and quotes nothing.
absl::StatusOr<std::string> DecodeText(std::string_view bytes);

// The same, but what does not decode becomes U+FFFD. It is for formats that ignore other text, and
// never for a secret, which that would weaken.
std::string DecodeTextLossily(std::string_view bytes);

// The first `max_bytes` of UTF-8, or fewer so that no character is split.
std::string_view Truncate(std::string_view text, size_t max_bytes);

// Someone else's text as one line of UTF-8, which can neither forge a log's line nor drive a
// terminal. A control character, or a byte that is not UTF-8, is written as \xNN.
std::string Printable(std::string_view text);

}  // namespace cuttle
