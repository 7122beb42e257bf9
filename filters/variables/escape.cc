#include "filters/variables/escape.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::variables {
namespace {

std::string EscapeIf(std::string_view text, auto escapes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string out;
  out.reserve(text.size());
  for (const char c : text) {
    if (const auto byte = static_cast<uint8_t>(c); escapes(c)) {
      out += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    } else {
      out += c;
    }
  }
  return out;
}

bool EndsPath(char c) {
  return !absl::ascii_isalnum(c) &&
         (!absl::ascii_isgraph(c) || absl::StrContains("\"#%<>?\\^`{|}", c));
}

}  // namespace

std::string EscapeControls(std::string_view text) {
  return EscapeIf(text, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; });
}

std::string EscapeUrl(std::string_view text) {
  return EscapeIf(text, [](char c) { return !absl::ascii_isgraph(c); });
}

std::string EscapePath(std::string_view text) { return EscapeIf(text, EndsPath); }

std::string EscapeParameter(std::string_view text) {
  return EscapeIf(text, [](char c) { return EndsPath(c) || c == '&' || c == '+' || c == ';'; });
}

DecodedPath DecodePath(std::string_view path) {
  if (!absl::StrContains(path, '%') && !absl::StrContains(path, "//") &&
      !absl::StrContains(path, "/.")) {
    return {std::string(path)};
  }
  const std::string decoded = PercentDecode(path);
  DecodedPath result;
  bool is_folder = false;
  for (const std::string_view segment : absl::StrSplit(decoded, '/')) {
    is_folder = segment.empty() || segment == "." || segment == "..";
    if (!is_folder) absl::StrAppend(&result.path, "/", segment);
    if (segment != "..") continue;
    result.ascends = true;
    if (!result.path.empty()) result.path.resize(result.path.rfind('/'));
  }
  if (is_folder) result.path += '/';
  return result;
}

std::string DecodeRedirect(std::string_view url) {
  std::string out;
  while (!url.empty() && !out.ends_with('?')) {
    const std::string byte = url[0] == '%' ? PercentDecode(url.substr(0, 3)) : "";
    const bool decodes = url.size() >= 3 && byte.size() == 1 && byte[0] >= '&' && byte[0] <= '~';
    out += decodes ? byte[0] : url[0];
    url.remove_prefix(decodes ? 3 : 1);
  }
  return out.append(url);
}

}  // namespace cuttle::filters::variables
