#include "common/text.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "utf8_validity.h"

namespace cuttle {
namespace {

// Long enough for the marks of UTF-8 and UTF-16. Shown more, ICU would take a token that begins
// with "+/v8" for UTF-7.
constexpr int32_t kMarkSize = 3;

// After a failure, the result ends where the fault is.
std::string ToUtf8(std::string_view bytes, UConverterToUCallback on_invalid, UErrorCode& status) {
  if (bytes.empty()) return "";
  const auto size = static_cast<int32_t>(bytes.size());
  int32_t mark = 0;
  const char* const encoding =
      ucnv_detectUnicodeSignature(bytes.data(), std::min(size, kMarkSize), &mark, &status);
  const icu::LocalUConverterPointer converter(
      ucnv_open(encoding != nullptr ? encoding : "UTF-8", &status));
  ucnv_setToUCallBack(converter.getAlias(), on_invalid, nullptr, nullptr, nullptr, &status);
  std::u16string units(size, u'\0');
  const int32_t count = ucnv_toUChars(converter.getAlias(), units.data(), size, bytes.data() + mark,
                                      size - mark, &status);
  std::string text =
      icu::UnicodeString(false, units.data(), std::min(count, size)).toUTF8String<std::string>();
  absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &text);
  // Files that were joined with `cat` keep a mark each.
  absl::StrReplaceAll({{"\n\uFEFF", "\n"}}, &text);
  return text;
}

}  // namespace

std::string DecodeTextLossily(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  return ToUtf8(bytes, UCNV_TO_U_CALLBACK_SUBSTITUTE, status);
}

absl::StatusOr<std::string> DecodeText(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  std::string text = ToUtf8(bytes, UCNV_TO_U_CALLBACK_STOP, status);
  const auto fault =
      std::ranges::find_if(text, [](uint8_t c) { return c < ' ' && c != '\t' && c != '\n'; });
  if (fault == text.end() && U_SUCCESS(status)) return text;
  return absl::InvalidArgumentError(
      absl::StrCat(std::count(text.begin(), fault, '\n') + 1, ": ",
                   fault == text.end() ? "this is not UTF-8" : "control characters are not allowed",
                   ". Save it as UTF-8 text, or as UTF-16 with a byte order mark"));
}

std::string_view Truncate(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && U8_IS_TRAIL(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string Printable(std::string_view text) {
  std::string line;
  const auto escape = [&line](uint8_t byte) { absl::StrAppendFormat(&line, "\\x%02x", byte); };
  while (true) {
    const size_t valid = utf8_range::SpanStructurallyValid(text);
    for (size_t i = 0; i < valid; ++i) {
      if (absl::ascii_iscntrl(text[i])) {
        escape(text[i]);
      } else if (text[i] == '\xC2' && static_cast<uint8_t>(text[i + 1]) < 0xA0) {
        escape(text[++i]);  // U+0080 to U+009F are controls too.
      } else {
        line += text[i];
      }
    }
    if (valid == text.size()) return line;
    escape(text[valid]);
    text.remove_prefix(valid + 1);
  }
}

}  // namespace cuttle
