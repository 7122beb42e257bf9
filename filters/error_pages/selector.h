#pragma once

#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "filters/common/config_reader.h"

namespace cuttle::filters::error_pages {

inline constexpr int kFirstStatus = 200;
inline constexpr int kLastStatus = 599;

using Statuses = std::bitset<kLastStatus + 1>;

// Which responses a page is for: its `statuses` and `causes`.
class Selector {
 public:
  explicit Selector(const ConfigReader& in);

  // `status` is from kFirstStatus to kLastStatus, and `cause` is CUTTLE_CAUSE.
  [[nodiscard]] bool Fits(int status, std::string_view cause) const;

 private:
  Statuses statuses_;
  std::vector<std::string> causes_;
};

}  // namespace cuttle::filters::error_pages
