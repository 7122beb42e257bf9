#include "filters/common/http_text.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/url.h"

namespace cuttle::filters {
namespace {

bool IsAlphanumericOr(std::string_view text, std::string_view others) {
  return std::ranges::all_of(
      text, [&](char c) { return absl::ascii_isalnum(c) || absl::StrContains(others, c); });
}

std::string FormDecode(std::string_view text) {
  return PercentDecode(absl::StrReplaceAll(text, {{"+", " "}}));
}

}  // namespace

bool IsHeaderName(std::string_view text) {
  return !text.empty() && IsAlphanumericOr(text, "!#$%&'*+-.^_`|~");
}

bool IsEditableHeader(std::string_view name) {
  constexpr auto kPerHop = std::to_array<std::string_view>(
      {"connection", "content-length", "host", "http2-settings", "keep-alive", "proxy-authenticate",
       "proxy-authorization", "proxy-connection", "te", "transfer-encoding", "upgrade"});
  return IsHeaderName(name) && std::ranges::none_of(kPerHop, [&](std::string_view per_hop) {
           return absl::EqualsIgnoreCase(name, per_hop);
         });
}

bool IsHeaderValue(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; });
}

bool IsUrl(std::string_view text) {
  const Url url = Url::Split(text);
  return (url.scheme == "http" || url.scheme == "https") && url.ValidPort(80) &&
         !url.authority.ends_with(':') && !absl::StrContains(url.host, '~') &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isgraph(c) && c != '#'; });
}

bool HasPlaceholder(std::string_view url) {
  const auto is_variable = [](char a, char b) { return a == '$' && absl::ascii_isalnum(b); };
  return std::ranges::adjacent_find(url, is_variable) != url.end() || absl::StrContains(url, '{') ||
         absl::StrContains(url, "%[");
}

std::vector<std::string> SplitList(std::string_view text, char separator) {
  std::vector<std::string> items;
  for (const std::string_view item : absl::StrSplit(text, separator, absl::SkipWhitespace())) {
    items.emplace_back(absl::StripAsciiWhitespace(item));
  }
  return items;
}

std::string PercentDecode(std::string_view text) {
  std::string out;
  std::string byte;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() &&
        absl::HexStringToBytes(text.substr(i + 1, 2), &byte)) {
      out += byte;
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

std::optional<std::string> QueryParameter(std::string_view query, std::string_view name) {
  for (const std::string_view item : absl::StrSplit(query, '&')) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    if (FormDecode(parts.first) == name) return FormDecode(parts.second);
  }
  return std::nullopt;
}

}  // namespace cuttle::filters
