#include "filters/auth/ip_set.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"

namespace cuttle::filters::auth {

IpSet::IpSet(const ConfigReader& in, std::string_view key) {
  std::vector<IpRange> given;
  for (const std::string& text : in.Strings(key)) {
    const std::optional<IpRange> range = IpRange::Parse(text);
    if (!range) {
      in.Fail(absl::StrCat(key, "[", given.size(), "]"),
              "must be an IP address, a block such as 10.0.0.0/8 or a range such as "
              "10.0.0.1-10.0.0.9");
      return;
    }
    given.push_back(*range);
  }
  std::ranges::sort(given, {}, &IpRange::first);
  for (const IpRange& range : given) {
    if (!ranges_.empty() && range.first <= ranges_.back().last) {
      ranges_.back().last = std::max(ranges_.back().last, range.last);
    } else {
      ranges_.push_back(range);
    }
  }
}

bool IpSet::Contains(const Ip& ip) const {
  const auto range = std::ranges::lower_bound(ranges_, ip, {}, &IpRange::last);
  return range != ranges_.end() && range->first <= ip;
}

}  // namespace cuttle::filters::auth
