#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "filters/common/config_reader.h"
#include "filters/variables/config.h"

namespace cuttle::filters::relocate {

// A list such as `replaceRedirects`, which is nginx's proxy_redirect.
class Replacements {
 public:
  // What a `from` is compared with.
  enum class Match : uint8_t { kPrefix, kDomain };

  Replacements(const ConfigReader& in, std::string_view key, Match match);

  [[nodiscard]] bool empty() const { return items_.empty(); }
  // By the first that fits. Nothing if none does.
  std::optional<std::string> Apply(std::string_view value, variables::Scope& scope) const;

 private:
  struct Item {
    variables::Text from;
    std::shared_ptr<const re2::RE2> regex;
    variables::Text to;
  };

  Match match_;
  std::vector<Item> items_;
};

}  // namespace cuttle::filters::relocate
