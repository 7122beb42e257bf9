#include "proxy/exchange/affinity.h"

#include <ctime>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace cuttle::exchange {

uint64_t ReadAffinity(const routing::Affinity& affinity, const http::Headers& request) {
  std::string_view token =
      (affinity.in_cookie ? http::FindCookie(request, affinity.name) : request.Get(affinity.name))
          .value_or("");
  uint64_t host_id = 0;
  uint32_t issued = 0;
  if (!absl::SimpleHexAtoi(http::NextItem(token, '.'), &host_id) ||
      !absl::SimpleHexAtoi(token, &issued)) {
    return 0;
  }
  const bool expired =
      affinity.lifetime_seconds > 0 && std::time(nullptr) - issued > affinity.lifetime_seconds;
  return expired ? 0 : host_id;
}

void WriteAffinity(const routing::Affinity& affinity, uint64_t host_id, bool secure,
                   http::Arena& arena, http::Headers& response) {
  const std::string token = absl::StrCat(absl::Hex(host_id), ".", absl::Hex(std::time(nullptr)));
  if (!affinity.in_cookie) {
    response.Remove(affinity.name);
    return response.Add(affinity.name, arena.Copy(token));
  }
  response.Add("Set-Cookie",
               arena.Join({affinity.name, "=", token,
                           secure ? affinity.tls_attributes : affinity.plain_attributes}));
}

}  // namespace cuttle::exchange
