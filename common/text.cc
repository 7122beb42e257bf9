#include "common/text.h"

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace cuttle {
namespace {

void AppendUtf8(char32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const int tail = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  out += static_cast<char>((0xFF80 >> tail) | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

// Half a surrogate pair comes out as invalid UTF-8, for the caller to report.
std::string FromUtf16(std::string_view text, bool big_endian) {
  const auto unit = [&](size_t at) {
    const char32_t first = static_cast<unsigned char>(text[at]);
    const char32_t second = static_cast<unsigned char>(text[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string out;
  for (size_t at = 0; at + 1 < text.size(); at += 2) {
    char32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < text.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    AppendUtf8(code, out);
  }
  if (text.size() % 2 != 0) out += '\xFF';
  return out;
}

}  // namespace

std::string NormalizeText(std::string_view text) {
  std::string converted;
  if (text.size() >= 2) {
    const bool big_endian = text.starts_with("\xFE\xFF") || text[0] == '\0';
    if (big_endian || text.starts_with("\xFF\xFE") || text[1] == '\0') {
      converted = FromUtf16(text, big_endian);
      text = converted;
    }
  }
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  std::string out = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  // Files that were joined with `cat` keep a mark each.
  absl::StrReplaceAll({{"\n\xEF\xBB\xBF", "\n"}}, &out);
  return out;
}

}  // namespace cuttle
