#pragma once

#include <string>
#include <string_view>

namespace cuttle {

// Text as an editor or a shell saved it, in UTF-8 or UTF-16 and with any line ends, as UTF-8 with
// "\n" line ends and no byte order marks. It checks nothing: other bytes pass as they are.
std::string NormalizeText(std::string_view text);

}  // namespace cuttle
