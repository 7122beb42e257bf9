#include "common/address.h"

#include <cstdint>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace cuttle {

std::string CheckAddress(const std::string& address) {
  const size_t colon = address.rfind(':');
  if (uint32_t port = 0; colon != std::string::npos &&
                         absl::SimpleAtoi(address.substr(colon + 1), &port) && port <= UINT16_MAX) {
    const std::string_view host(address.data(), colon);
    if (host.starts_with('[') && host.ends_with(']')) return "";
    if (host.find_first_of(":/[] ") == std::string_view::npos) return "";
  }
  return absl::StrCat("'", address, "' is not an address. Write HOST:PORT, [IPV6]:PORT or :PORT.");
}

}  // namespace cuttle
