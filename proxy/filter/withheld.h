#pragma once

#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "proxy/http/message.h"

namespace cuttle::filter {

// The headers, cookies and query parameters that filters have taken out of one request, kept so
// that they can be put back. All text is in the request's arena.
class Withheld {
 public:
  // `kind` is one of CUTTLE_WITHHOLD_*. False if it is not, or if no filter may edit that header.
  bool Take(int32_t kind, std::string_view name, http::Request& request);
  void Restore(http::Request& request);
  // Another query, less the parameters that are withheld from the request's.
  std::string_view WithoutParameters(std::string_view query, http::Arena& arena) const;

 private:
  // The cookies or the parameters that fit a name, joined as in a request.
  struct Items {
    std::string_view name;
    std::string_view text;
  };

  absl::InlinedVector<http::Header, 1> headers_;
  absl::InlinedVector<Items, 1> cookies_;
  absl::InlinedVector<Items, 1> parameters_;
};

// Removes it from `query`, however that spells `name`.
void RemoveParameter(std::string_view name, std::string_view& query, http::Arena& arena);

}  // namespace cuttle::filter
