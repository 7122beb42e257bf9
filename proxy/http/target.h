#pragma once

#include <optional>
#include <string_view>

#include "proxy/http/arena.h"

// The path and query of a request.
namespace cuttle::http {

// Gives every spelling of a path one form, so that a route, a policy and the backend cannot
// disagree about which resource is meant (RFC 3986, section 6.2.2):
//
//   /a/./b/../c  ->  /a/c      dot segments, escaped ones too
//   //a///b      ->  /a/b      repeated slashes
//   /%7euser     ->  /~user    needless escapes
//   /%c3%a9, /é  ->  /%C3%A9   needed ones
//
// An escaped slash is data: it stays as it is and separates nothing. Returns nothing for a path
// that does not start with a slash, or has a broken escape, %00, a control character, a space, '?'
// or '#'. A path that is normal already is returned without a copy.
std::optional<std::string_view> NormalizePath(std::string_view path, Arena& arena);

// Takes the first segment off a path. "/a/b/" has the segments "a", "b" and "".
inline std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(segment.size() + 1);
  return segment;
}

// Whether a normalized path has %2F or %5C, which some backends take for a separator.
bool HasEncodedSlash(std::string_view path);

// Whether a query can be written into a request line.
bool IsValidQuery(std::string_view query);

// The decoded value of the first parameter of this name. `query` has its '?'.
std::optional<std::string_view> FindParameter(std::string_view query, std::string_view name,
                                              Arena& arena);

}  // namespace cuttle::http
