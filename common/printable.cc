#include "common/printable.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "utf8_validity.h"

namespace cuttle {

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
