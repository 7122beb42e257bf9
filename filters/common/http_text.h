#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The small grammars of HTTP that filters share.
namespace cuttle::filters {

bool IsHeaderName(std::string_view text);
// Whether it is a header name, and not one that describes a hop, which the host keeps to itself.
bool IsEditableHeader(std::string_view name);
bool IsHeaderValue(std::string_view text);
// Whether it is http(s)://host[:port][/path][?query].
bool IsUrl(std::string_view text);
// Whether a URL has what another proxy would substitute, such as $host, ${host}, {host} or %[path].
bool HasPlaceholder(std::string_view url);

// The items between separators, without the space around them. Empty ones are left out.
std::vector<std::string> SplitList(std::string_view text, char separator);

// A '%' that starts no escape stays.
std::string PercentDecode(std::string_view text);
// The decoded value of the first parameter with that name.
std::optional<std::string> QueryParameter(std::string_view query, std::string_view name);

}  // namespace cuttle::filters
