#include "proxy/http/target.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "proxy/http/syntax.h"

namespace cuttle::http {
namespace {

constexpr CharSet kUnreserved = CharSet::AlphanumericAnd("-._~");
constexpr CharSet kPathChars = CharSet::AlphanumericAnd("-._~!$&'()*+,;=:@/");

bool IsForbidden(uint8_t c) { return c <= ' ' || c == 0x7f || c == '#'; }

bool IsNormal(std::string_view path) {
  char previous = 0;
  for (const char c : path) {
    if (!kPathChars.Has(c) || (previous == '/' && (c == '/' || c == '.'))) return false;
    previous = c;
  }
  return true;
}

// Writes `segment` with normal escapes, and returns where it ends, or null.
char* NormalizeSegment(std::string_view segment, char* out) {
  for (size_t i = 0; i < segment.size(); ++i) {
    const char c = segment[i];
    if (IsForbidden(c) || c == '?') return nullptr;
    if (kPathChars.Has(c)) {
      *out++ = c;
    } else if (c != '%') {
      out = WriteEscape(c, out);
    } else {
      const int byte = Unescape(segment, i);
      if (byte <= 0) return nullptr;
      if (kUnreserved.Has(static_cast<char>(byte))) {
        *out++ = static_cast<char>(byte);
      } else if (byte == '/') {
        out = std::ranges::copy(segment.substr(i, 3), out).out;
      } else {
        out = WriteEscape(byte, out);
      }
      i += 2;
    }
  }
  return out;
}

std::string_view DecodeParameter(std::string_view text, Arena& arena) {
  if (text.find_first_of("%+") == std::string_view::npos) return text;
  char* const decoded = arena.Allocate(text.size());
  char* out = decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (const int byte = text[i] == '%' ? Unescape(text, i) : -1; byte >= 0) {
      *out++ = static_cast<char>(byte);
      i += 2;
    } else {
      *out++ = text[i] == '+' ? ' ' : text[i];
    }
  }
  return {decoded, out};
}

// Takes the last segment off a path, with all the slashes before it.
void DropLastSegment(std::string_view& path) {
  path = path.substr(0, path.find_last_not_of('/', path.rfind('/')) + 1);
}

}  // namespace

int Unescape(std::string_view text, size_t at) {
  if (at + 2 >= text.size()) return -1;
  const int high = HexValue(text[at + 1]);
  const int low = HexValue(text[at + 2]);
  return high < 0 || low < 0 ? -1 : (high * 16) + low;
}

char* WriteEscape(uint8_t byte, char* out) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  *out++ = '%';
  *out++ = kDigits[byte >> 4];
  *out++ = kDigits[byte & 0xf];
  return out;
}

int CountDots(std::string_view segment) {
  int dots = 0;
  for (; !segment.empty(); ++dots) {
    const bool escaped = absl::StartsWithIgnoreCase(segment, "%2e");
    if (dots == 2 || (!escaped && segment[0] != '.')) return 0;
    segment.remove_prefix(escaped ? 3 : 1);
  }
  return dots;
}

char* WritePathByte(uint8_t byte, char* out) {
  if (byte == '/' || !kPathChars.Has(static_cast<char>(byte))) return WriteEscape(byte, out);
  *out++ = static_cast<char>(byte);
  return out;
}

std::optional<std::string_view> NormalizePath(std::string_view path, Arena& arena) {
  if (!path.starts_with('/')) return std::nullopt;
  if (IsNormal(path)) return path;

  char* const begin = arena.Allocate(3 * path.size());
  // At the top of the loop the output ends with a slash, and `rest` starts with one.
  char* out = begin;
  *out++ = '/';
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view raw = rest.substr(1, rest.find('/', 1) - 1);
    rest.remove_prefix(raw.size() + 1);
    char* const end = NormalizeSegment(raw, out);
    if (end == nullptr) return std::nullopt;
    const std::string_view segment(out, end);
    if (segment == "..") {
      if (out - 1 != begin) --out;
      while (out[-1] != '/') --out;
    } else if (!segment.empty() && segment != ".") {
      out = end;
      if (!rest.empty()) *out++ = '/';
    }
  }
  return std::string_view(begin, out);
}

std::string_view RemoveDotSegments(std::string_view path, Arena& arena) {
  char* const begin = arena.Allocate(path.size());
  // As in NormalizePath.
  char* out = begin;
  *out++ = '/';
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view segment = TakeSegment(rest);
    const int dots = CountDots(segment);
    if (dots == 0) {
      out = std::ranges::copy(segment, out).out;
      if (!rest.empty()) *out++ = '/';
    } else if (dots == 2) {
      // The normal form has no empty segments, so ".." does not count them.
      while (out - 1 != begin && out[-1] == '/') --out;
      while (out[-1] != '/') --out;
    }
  }
  return {begin, out};
}

std::string_view RestoreSpelling(std::string_view edited, size_t fixed, SpeltPath before,
                                 Arena& arena) {
  if (before.raw == before.normal) return edited;
  // The two forms have the same segments, if a run of slashes counts as one.
  std::string_view raw_start = before.raw;
  std::string_view normal = before.normal;
  while (!normal.empty()) {
    const std::string_view last = normal.substr(normal.rfind('/'));
    if (edited.size() < fixed + last.size() || !edited.ends_with(last)) break;
    edited.remove_suffix(last.size());
    normal.remove_suffix(last.size());
    DropLastSegment(raw_start);
  }
  std::string_view tail = before.raw.substr(raw_start.size());
  // URL parsers take "//a/b" for the path "/b" on the host "a". An edit must not make one of those.
  if (edited.empty() && !raw_start.empty()) {
    while (tail.starts_with("//")) tail.remove_prefix(1);
    if (tail.starts_with("/\\")) return arena.Join({"/%5C", tail.substr(2)});
  }
  return arena.Join({edited, tail});
}

bool HasEncodedSlash(std::string_view path) {
  return absl::StrContainsIgnoreCase(path, "%2F") || absl::StrContains(path, "%5C");
}

bool IsValidQuery(std::string_view query) { return std::ranges::none_of(query, IsForbidden); }

std::optional<std::string_view> FindParameter(std::string_view query, std::string_view name,
                                              Arena& arena) {
  if (query.empty()) return std::nullopt;
  for (query.remove_prefix(1); !query.empty();) {
    std::string_view parameter = NextItem(query, '&');
    if (DecodeParameter(NextItem(parameter, '='), arena) == name) {
      return DecodeParameter(parameter, arena);
    }
  }
  return std::nullopt;
}

std::vector<std::string_view> FindParameters(std::string_view query, std::string_view name,
                                             Arena& arena) {
  std::vector<std::string_view> values;
  if (query.empty()) return values;
  const auto trim = [](std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    return text.substr(0, text.find('\0'));
  };
  const auto fold = [](char c) { return c == '.' || c == ' ' || c == '[' ? '_' : ToLower(c); };
  name = trim(name);
  for (query.remove_prefix(1); !query.empty();) {
    std::string_view parameter = NextItem(query, '&');
    const std::string_view given = trim(DecodeParameter(NextItem(parameter, '='), arena));
    if (std::ranges::equal(given, name, {}, fold, fold)) {
      values.push_back(DecodeParameter(parameter, arena));
    }
  }
  return values;
}

}  // namespace cuttle::http
