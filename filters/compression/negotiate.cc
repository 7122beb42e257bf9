#include "filters/compression/negotiate.h"

#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace cuttle::filters::compression {
namespace {

// A weight that cannot be read counts as a refusal.
float Quality(std::string_view parameters) {
  parameters = absl::StripAsciiWhitespace(parameters);
  if (parameters.empty()) return 1;
  float quality = 0;
  const bool good = absl::StartsWithIgnoreCase(parameters, "q=") &&
                    absl::SimpleAtof(parameters.substr(2), &quality) && quality >= 0 &&
                    quality <= 1;
  return good ? quality : 0;
}

}  // namespace

std::optional<Coding> Negotiate(std::string_view accept_encoding, std::span<const Coding> offered) {
  std::array<std::optional<float>, kCodingNames.size()> named;
  std::optional<float> identity;
  float others = 0;
  for (const std::string_view item : absl::StrSplit(accept_encoding, ',')) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(item, absl::MaxSplits(';', 1));
    std::string_view name = absl::StripAsciiWhitespace(parts.first);
    if (absl::EqualsIgnoreCase(name, "x-gzip")) name = "gzip";
    const float quality = Quality(parts.second);
    if (name == "*") others = quality;
    if (absl::EqualsIgnoreCase(name, "identity")) identity = quality;
    for (size_t i = 0; i < named.size(); ++i) {
      if (absl::EqualsIgnoreCase(name, kCodingNames[i])) named[i] = quality;
    }
  }

  std::optional<Coding> best;
  float best_quality = 0;
  for (const Coding coding : offered) {
    const float quality = named[static_cast<size_t>(coding)].value_or(others);
    if (quality <= best_quality) continue;
    best = coding;
    best_quality = quality;
  }
  return identity.value_or(others) > best_quality ? std::nullopt : best;
}

}  // namespace cuttle::filters::compression
