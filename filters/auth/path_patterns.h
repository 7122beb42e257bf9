#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "filters/common/config_reader.h"

namespace cuttle::filters::auth {

// Paths, each exact or a prefix that ends in '*'. Backends differ in how they read an odd path, so
// there are two ways to match, and in doubt each errs towards refusing the request.
class PathPatterns {
 public:
  PathPatterns(const ConfigReader& in, std::string_view key);

  [[nodiscard]] bool empty() const { return patterns_.empty(); }

  // For patterns that let a request in. False if a backend might read its way out.
  [[nodiscard]] bool SurelyMatch(std::span<const std::string_view> readings) const;
  // For patterns that keep it out.
  [[nodiscard]] bool MayMatch(std::span<const std::string_view> readings) const;

 private:
  struct Pattern {
    std::string text;  // Without its '*'.
    std::string decoded;
    bool is_prefix;
  };

  std::vector<Pattern> patterns_;
  size_t longest_ = 0;
};

}  // namespace cuttle::filters::auth
