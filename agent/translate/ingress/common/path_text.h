#pragma once

#include <string_view>

namespace cuttle::translate::ingress {

// nginx compares the decoded path, and the proxy's index the normalized one. They agree on these.
bool IsPlainPath(std::string_view path);

// What every path that fits the expression starts with.
std::string_view LiteralStart(std::string_view regex);

}  // namespace cuttle::translate::ingress
