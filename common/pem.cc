#include "common/pem.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "common/text.h"

namespace cuttle {

size_t CountCertificates(std::string_view pem) {
  const std::string text = NormalizeText(pem);
  size_t count = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StripAsciiWhitespace(line) == "-----END CERTIFICATE-----") ++count;
  }
  return count;
}

}  // namespace cuttle
