#include "proxy/exchange/cors.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace cuttle::exchange {
namespace {

bool Fits(std::string_view pattern, std::string_view origin) {
  if (pattern == "*") return true;
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return http::EqualsIgnoringCase(pattern, origin);
  const std::string_view before = pattern.substr(0, star);
  const std::string_view after = pattern.substr(star + 1);
  if (origin.size() < pattern.size() || !absl::StartsWithIgnoreCase(origin, before) ||
      !absl::EndsWithIgnoreCase(origin, after)) {
    return false;
  }
  // The wildcard stands for labels, and not for a port, a path or a user's name.
  static constexpr http::CharSet kLabelChars = http::CharSet::AlphanumericAnd("-._");
  return kLabelChars.HasAll(origin.substr(star, origin.size() - before.size() - after.size()));
}

bool Allows(const routing::Cors& cors, std::string_view origin) {
  origin = absl::StripSuffix(origin, origin.starts_with("https:") ? ":443" : ":80");
  return !origin.empty() && std::ranges::any_of(cors.origins, [&](const std::string& pattern) {
    return Fits(pattern, origin);
  });
}

void AddUnlessEmpty(http::Headers& headers, std::string_view name, std::string_view value) {
  if (!value.empty()) headers.Add(name, value, http::Field::kOther);
}

}  // namespace

bool IsPreflight(const http::RequestHead& request) {
  return request.method == "OPTIONS" && request.headers.Get("origin") &&
         request.headers.Get("access-control-request-method");
}

// A browser takes "*" literally when it sends credentials, so what was asked for is repeated.
void AddPreflightHeaders(const routing::Cors& cors, http::Request& request,
                         http::Headers& response) {
  const http::Headers& asked = request.head.headers;
  if (!Allows(cors, asked.Get("origin").value_or(""))) return;
  const auto grant = [&](std::string_view allowed, std::string_view name) {
    return allowed == "*" ? asked.Joined(name, request.arena, ", ").value_or("") : allowed;
  };
  AddUnlessEmpty(response, "Access-Control-Allow-Methods",
                 grant(cors.methods, "access-control-request-method"));
  AddUnlessEmpty(response, "Access-Control-Allow-Headers",
                 grant(cors.headers, "access-control-request-headers"));
  const uint32_t max_age = cors.source->max_age_seconds();
  AddUnlessEmpty(response, "Access-Control-Max-Age",
                 request.arena.Copy(absl::StrCat(max_age == 0 ? 5 : max_age)));
}

void AddCorsHeaders(const routing::Cors& cors, std::string_view origin, http::Arena& arena,
                    http::Headers& response) {
  response.Remove("access-control-allow-origin");
  response.Remove("access-control-allow-credentials");
  response.Remove("access-control-expose-headers");
  // Also when there is no origin, or a cache would serve that answer to one.
  response.Add("Vary", "Origin", http::Field::kOther);
  if (!Allows(cors, origin)) return;

  const bool credentials = cors.source->allow_credentials();
  std::string_view exposed = cors.exposed;
  if (exposed == "*" && credentials) {
    const auto name_of = [](std::string* out, const http::Header& header) { *out += header.name; };
    exposed = arena.Copy(absl::StrJoin(response, ", ", name_of));
  }
  AddUnlessEmpty(response, "Access-Control-Allow-Origin", origin);
  AddUnlessEmpty(response, "Access-Control-Allow-Credentials", credentials ? "true" : "");
  AddUnlessEmpty(response, "Access-Control-Expose-Headers", exposed);
}

}  // namespace cuttle::exchange
