#pragma once

#include <string>
#include <string_view>

// Moves text between the decoded form that variables have and the forms that HTTP allows. Pure.
// Where nginx has a rule, these follow it, since backends have come to rely on the result.
namespace cuttle::filters::variables {

// For a header's value: percent-encodes control characters but the tab.
std::string EscapeControls(std::string_view text);
// For a URL or a query, whose escapes stay: also encodes spaces, tabs and what is not ASCII.
std::string EscapeUrl(std::string_view text);
// For a decoded path: also encodes '%', '?' and '#'.
std::string EscapePath(std::string_view text);
// For decoded text in a query: also encodes '&', '+' and ';'.
std::string EscapeParameter(std::string_view text);

struct DecodedPath {
  std::string path;
  // Decoding showed a ".." segment, as in "/a/..%2Fb".
  bool ascends = false;
};

// Decodes every escape, and then merges slashes and resolves dot segments.
DecodedPath DecodePath(std::string_view path);

// For the Location of a rewrite: up to the first '?', decodes the escapes of '&' to '~'.
std::string DecodeRedirect(std::string_view url);

}  // namespace cuttle::filters::variables
