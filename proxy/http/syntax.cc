#include "proxy/http/syntax.h"

#include <emmintrin.h>

#include <algorithm>
#include <bit>
#include <ctime>

namespace cuttle::http {

const char* FindControl(const char* begin, const char* end) {
  // SSE2 is part of x86-64, and most fields are too short for wider registers to pay.
  for (; end - begin >= 16; begin += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(begin));
    const __m128i low =
        _mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8(-0x20)), _mm_setzero_si128());
    const __m128i tab = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\t'));
    const __m128i del = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(0x7f));
    const unsigned found = _mm_movemask_epi8(_mm_or_si128(_mm_andnot_si128(tab, low), del));
    if (found != 0) return begin + std::countr_zero(found);
  }
  return std::find_if(begin, end, [](uint8_t c) { return (c < 0x20 && c != '\t') || c == 0x7f; });
}

std::optional<int64_t> ParseDecimal(std::string_view text) {
  if (text.empty() || text.size() > 18) return std::nullopt;
  int64_t value = 0;
  for (const char c : text) {
    if (c < '0' || c > '9') return std::nullopt;
    value = (value * 10) + (c - '0');
  }
  return value;
}

// For our own replies, and for those that come over HTTP/2, which has no phrases.
std::string_view PortOf(std::string_view authority) {
  const std::optional<std::string_view> host = HostOf(authority);
  return host && host->size() < authority.size() ? authority.substr(host->size() + 1) : "";
}

std::string_view ReasonPhrase(int status) {
  struct Phrase {
    int status;
    std::string_view text;
  };
  static constexpr auto kPhrases = std::to_array<Phrase>({
      {200, "OK"},
      {100, "Continue"},
      {101, "Switching Protocols"},
      {103, "Early Hints"},
      {201, "Created"},
      {202, "Accepted"},
      {204, "No Content"},
      {206, "Partial Content"},
      {301, "Moved Permanently"},
      {302, "Found"},
      {303, "See Other"},
      {304, "Not Modified"},
      {307, "Temporary Redirect"},
      {308, "Permanent Redirect"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {408, "Request Timeout"},
      {413, "Content Too Large"},
      {414, "URI Too Long"},
      {421, "Misdirected Request"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {500, "Internal Server Error"},
      {501, "Not Implemented"},
      {502, "Bad Gateway"},
      {503, "Service Unavailable"},
      {504, "Gateway Timeout"},
      {505, "HTTP Version Not Supported"},
      {508, "Loop Detected"},
  });
  const auto* const found = std::ranges::find(kPhrases, status, &Phrase::status);
  return found == kPhrases.end() ? "" : found->text;
}

std::string_view CurrentDate() {
  static constinit thread_local std::time_t formatted_at = 0;
  static constinit thread_local std::array<char, sizeof "Sun, 06 Nov 1994 08:49:37 GMT"> text = {};
  if (const std::time_t now = std::time(nullptr); now != formatted_at) {
    formatted_at = now;
    std::tm parts = {};
    std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
  }
  return {text.data(), text.size() - 1};
}

}  // namespace cuttle::http
