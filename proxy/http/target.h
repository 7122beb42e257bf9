#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "proxy/http/arena.h"

// The path and query of a request.
namespace cuttle::http {

// Gives every spelling of a path one form, which routes and filters see (RFC 3986, section 6.2.2):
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

// What a backend is sent: the path as the client spelt it, less its dot segments. A signature may
// cover those bytes. It has the same normal form as `path`, which must have one.
std::string_view RemoveDotSegments(std::string_view path, Arena& arena);

// A path in its normal form, and as the client spelt it.
struct SpeltPath {
  std::string_view normal;
  std::string_view raw;
};

// Carries the client's spelling over an edit of the normal form. The segments at the end of
// `edited` that it has in common with `before` are spelt as they were, but for any that lie in its
// first `fixed` bytes.
std::string_view RestoreSpelling(std::string_view edited, size_t fixed, SpeltPath before,
                                 Arena& arena);

// One for the segment ".", two for "..", and otherwise zero. A dot may be escaped.
int CountDots(std::string_view segment);

// These write up to three bytes, and return where they end. The second escapes a byte of a segment
// only if it must be.
char* WriteEscape(uint8_t byte, char* out);
char* WritePathByte(uint8_t byte, char* out);

// The byte that the escape at `text[at]` stands for, or -1.
int Unescape(std::string_view text, size_t at);

// Takes the first segment off a path. "/a/b/" has the segments "a", "b" and "".
inline std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(segment.size() + 1);
  return segment;
}

// Whether `path` is `prefix` or lies below it. `prefix` has no slash at its end.
inline bool StartsWithSegments(std::string_view path, std::string_view prefix) {
  return path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '/');
}

// Whether a normalized path has %2F or %5C, which some backends take for a separator.
bool HasEncodedSlash(std::string_view path);

// Whether a query can be written into a request line.
bool IsValidQuery(std::string_view query);

// The decoded value of the first parameter of this name. `query` has its '?'.
std::optional<std::string_view> FindParameter(std::string_view query, std::string_view name,
                                              Arena& arena);
// Those of all that a backend may know by this name. ASP.NET ignores case. PHP drops leading
// spaces, stops at a NUL, and reads '.', ' ' and '[' as '_'.
std::vector<std::string_view> FindParameters(std::string_view query, std::string_view name,
                                             Arena& arena);

}  // namespace cuttle::http
