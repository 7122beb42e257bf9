#include "proxy/exchange/affinity.h"

#include <ctime>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"

namespace cuttle::exchange {
namespace {

// Chrome 51 to 66 drops such a cookie. Safari on iOS 12 and macOS 10.14 takes it for Strict.
bool MishandlesSameSiteNone(std::string_view user_agent) {
  const auto has = [&](std::string_view part) { return absl::StrContains(user_agent, part); };
  if (const size_t at = user_agent.find("Chrome/"); at != std::string_view::npos) {
    std::string_view version = user_agent.substr(at + 7);
    const int64_t major = http::ParseDecimal(http::NextItem(version, '.')).value_or(0);
    return major >= 51 && major <= 66;
  }
  return has("iPhone OS 12_") || has("iPad; CPU OS 12_") ||
         (has("Mac OS X 10_14") && has("Safari"));
}

}  // namespace

AffinityToken ReadAffinity(const routing::Affinity& affinity, const http::Headers& request) {
  std::string_view text =
      (affinity.in_cookie ? http::FindCookie(request, affinity.name) : request.Get(affinity.name))
          .value_or("");
  AffinityToken token;
  uint32_t issued = 0;
  if (!absl::SimpleHexAtoi(http::NextItem(text, '.'), &token.host) ||
      !absl::SimpleHexAtoi(http::NextItem(text, '.'), &issued) ||
      (!text.empty() && !absl::SimpleHexAtoi(text, &token.key))) {
    return {};
  }
  if (!affinity.rebalance) token.key = 0;
  const bool expired =
      affinity.lifetime_seconds > 0 && std::time(nullptr) - issued > affinity.lifetime_seconds;
  return expired ? AffinityToken() : token;
}

void WriteAffinity(const routing::Affinity& affinity, AffinityToken token, bool secure,
                   http::Request& request, http::Headers& response) {
  std::string text = absl::StrCat(absl::Hex(token.host), ".", absl::Hex(std::time(nullptr)));
  if (token.key != 0) absl::StrAppend(&text, ".", absl::Hex(token.key));
  if (!affinity.in_cookie) {
    response.Remove(affinity.name);
    return response.Add(affinity.name, request.arena.Copy(text));
  }
  text += secure ? affinity.tls_attributes : affinity.plain_attributes;
  if (affinity.omit_none_for_old_browsers &&
      MishandlesSameSiteNone(request.head.headers.Get("user-agent").value_or(""))) {
    absl::StrReplaceAll({{"; SameSite=None", ""}}, &text);
  }
  if (affinity.expires_seconds > 0) {
    text += absl::FormatTime("; Expires=%a, %d %b %Y %H:%M:%S GMT",
                             absl::Now() + absl::Seconds(affinity.expires_seconds),
                             absl::UTCTimeZone());
  }
  response.Add("Set-Cookie", request.arena.Join({affinity.name, "=", text}));
}

}  // namespace cuttle::exchange
