#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/url.h"

// The small pieces of HTTP's grammar (RFC 9110, section 5) that both versions share.
namespace cuttle::http {

// A set of bytes, made at compile time.
class CharSet {
 public:
  // The letters, the digits and `others`.
  static consteval CharSet AlphanumericAnd(std::string_view others) {
    CharSet set;
    for (char c = 'a'; c <= 'z'; ++c) set.has_[c] = set.has_[c - 'a' + 'A'] = true;
    for (char c = '0'; c <= '9'; ++c) set.has_[c] = true;
    for (const char c : others) set.has_[c] = true;
    return set;
  }

  [[nodiscard]] constexpr bool Has(char c) const { return has_[static_cast<uint8_t>(c)]; }

  [[nodiscard]] constexpr bool HasAll(std::string_view text) const {
    for (const char c : text) {
      if (!Has(c)) return false;
    }
    return true;
  }

 private:
  std::array<bool, 256> has_ = {};
};

inline constexpr CharSet kTokenChars = CharSet::AlphanumericAnd("!#$%&'*+-.^_`|~");

inline bool IsToken(std::string_view text) { return !text.empty() && kTokenChars.HasAll(text); }

constexpr char ToLower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c; }

constexpr bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (ToLower(a[i]) != ToLower(b[i])) return false;
  }
  return true;
}

// The value of a hexadecimal digit, or -1.
constexpr int HexValue(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  const char lower = ToLower(c);
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

// The first control character other than a tab, or `end`. Looks at sixteen bytes a step.
const char* FindControl(const char* begin, const char* end);

inline bool IsFieldValue(std::string_view text) {
  return FindControl(text.begin(), text.end()) == text.end();
}

// Without the spaces and tabs around it.
constexpr std::string_view Trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

// Takes the first item off a list, trimmed. It may be empty.
constexpr std::string_view NextItem(std::string_view& list, char separator = ',') {
  const size_t end = list.find(separator);
  const std::string_view item = list.substr(0, end);
  list.remove_prefix(end == std::string_view::npos ? list.size() : end + 1);
  return Trim(item);
}

// Digits and nothing else, at most eighteen.
std::optional<int64_t> ParseDecimal(std::string_view text);

using cuttle::HostOf;

// Empty if it names none, or is malformed.
std::string_view PortOf(std::string_view authority);

std::string_view ReasonPhrase(int status);

// The current time as a Date header gives it. Valid until this thread next calls it.
std::string_view CurrentDate();

}  // namespace cuttle::http
