#include "agent/translate/ingress/common/path_text.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {

bool IsPlainPath(std::string_view path) {
  static const LazyRE2 kPlain = {R"((/\.*[-\w~][-.\w~]*)*/?)"};
  return RE2::FullMatch(path, *kPlain);
}

std::string_view LiteralStart(std::string_view regex) {
  int depth = 0;
  for (size_t i = 0; i < regex.size(); ++i) {
    if (regex[i] == '[' && absl::StrContains(regex.substr(i), '|')) return "";
    if (regex[i] == '|' && depth <= 0) return "";
    depth += static_cast<int>(regex[i] == '(') - static_cast<int>(regex[i] == ')');
    if (regex[i] == '\\') ++i;
  }
  const size_t end = std::min(regex.find_first_of(R"(\.^$|()[]*+?{})"), regex.size());
  const bool optional = end > 0 && end < regex.size() && absl::StrContains("*?{", regex[end]);
  return regex.substr(0, optional ? end - 1 : end);
}

}  // namespace cuttle::translate::ingress
