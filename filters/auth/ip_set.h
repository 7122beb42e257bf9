#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/ip.h"
#include "filters/common/config_reader.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::auth {

// A config's list of addresses, blocks and ranges. Immutable, and a lookup is a binary search.
class IpSet {
 public:
  IpSet(const ConfigReader& in, std::string_view key);

  [[nodiscard]] bool Contains(const Ip& ip) const;
  [[nodiscard]] bool ContainsClient(sdk::Exchange x) const {
    if (ranges_.empty()) return false;
    const std::optional<Ip> client = Ip::Parse(x.Get(CUTTLE_CLIENT_ADDRESS));
    return client && Contains(*client);
  }

 private:
  // Sorted, and apart from each other.
  std::vector<IpRange> ranges_;
};

}  // namespace cuttle::filters::auth
