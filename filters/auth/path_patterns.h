#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "filters/common/config_reader.h"

namespace cuttle::filters::auth {

// What backends may take a normalized path for, once they have decoded it.
std::vector<std::string> ReadingsOf(std::string_view path);

// Paths, each exact or a prefix that ends in '*'. Backends differ in how they read an odd path, so
// there are two ways to match, and in doubt each errs towards refusing the request.
class PathPatterns {
 public:
  PathPatterns(const ConfigReader& in, std::string_view key);

  [[nodiscard]] bool empty() const { return patterns_.empty(); }

  // For patterns that let a request in. False for a path that might be resolved to another.
  [[nodiscard]] bool SurelyMatch(std::string_view path) const;
  // For patterns that keep it out.
  [[nodiscard]] bool MayMatch(std::span<const std::string> readings) const;

 private:
  struct Pattern {
    std::string text;  // Without its '*'.
    std::string decoded;
    bool is_prefix;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace cuttle::filters::auth
