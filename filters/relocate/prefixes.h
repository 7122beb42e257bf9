#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuttle::filters::relocate {

// The two ends of one request.
struct Hop {
  // As the client knows the gateway.
  std::string_view scheme;
  std::string_view authority;
  std::string_view backend_authority;
};

// Undoes a route's path rewrite in the values of a backend's headers. Each function returns nothing
// for a value that stays as it is.
struct Prefixes {
  [[nodiscard]] std::optional<std::string> InUrl(std::string_view url, const Hop& hop) const;
  [[nodiscard]] std::optional<std::string> InCookiePath(std::string_view path) const;

  // Each is empty, or starts with '/' and does not end with one.
  std::string stripped;
  std::string added;
};

}  // namespace cuttle::filters::relocate
