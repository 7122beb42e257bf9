#include "agent/translate/ingress/backends/compression.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/model/compose.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

struct Coding {
  std::string_view algorithm;
  // Of its keys in the ConfigMap.
  std::string_view prefix;
  int level;
  int max_level;
  int min_bytes;
};

constexpr Coding kGzip{"gzip", "gzip", 1, 9, 256};
constexpr Coding kBrotli{"br", "brotli", 4, 11, 20};

constexpr std::string_view kCompressedTypes =
    "application/atom+xml application/javascript application/json application/rss+xml "
    "application/vnd.ms-fontobject application/x-font-ttf application/x-javascript "
    "application/x-web-app-manifest+json application/xhtml+xml application/xml font/opentype "
    "image/svg+xml image/x-icon text/css text/javascript text/plain text/x-component";

model::Node CompressionOf(const Coding& coding, const OptionReader& config) {
  static const LazyRE2 kTypes = {R"(((\*|[-+.\w]+/[-+.\w]+)(\s+|$))+)"};
  const auto key = [&](std::string_view name) { return absl::StrCat(coding.prefix, "-", name); };
  std::string_view listed = config.Text(key("types"), kCompressedTypes);
  if (config.Has(key("types")) && !RE2::FullMatch(listed, *kTypes)) {
    config.BadValue(key("types"), "a list of media types with spaces between them, or *");
    listed = kCompressedTypes;
  }
  std::vector<std::string_view> types =
      absl::StrSplit(listed, absl::ByAsciiWhitespace(), absl::SkipEmpty());
  types.emplace_back("text/html");
  const int64_t level = config.Number(key("level"), 0, coding.max_level).value_or(coding.level);
  const int64_t min_bytes = config.Number(key("min-length")).value_or(coding.min_bytes);
  return model::Map({{"algorithms", model::List({model::String(coding.algorithm)})},
                     {"level", model::Integer(std::clamp<int64_t>(level, 1, 9))},
                     {"minBytes", model::Integer(min_bytes)},
                     {"types", model::StringList(types)}});
}

}  // namespace

void AddCompression(Location& location) {
  const OptionReader& config = location.server.config;
  const bool gzip = config.Flag("use-gzip");
  if (gzip) location.SetShared("compression.ingress", CompressionOf(kGzip, config));
  if (config.Flag("enable-brotli")) {
    location.SetShared(gzip ? "compression.ingressBrotli" : "compression.ingress",
                       CompressionOf(kBrotli, config));
  }
}

}  // namespace cuttle::translate::ingress
