#include "filters/jwt/issuer.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace cuttle::filters::jwt {
namespace {

constexpr std::string_view kAnyTenant = "{tenantid}";

constexpr auto kEntraOrigins = std::to_array<std::string_view>(
    {"https://login.microsoftonline.com/", "https://login.microsoftonline.us/",
     "https://login.chinacloudapi.cn/", "https://sts.windows.net/",
     "https://sts.chinacloudapi.cn/"});

// Empty if the issuer is not Entra's.
std::string_view EntraTenant(std::string_view issuer) {
  for (const std::string_view origin : kEntraOrigins) {
    if (!absl::ConsumePrefix(&issuer, origin)) continue;
    const std::string_view tenant = absl::StripSuffix(absl::StripSuffix(issuer, "/"), "/v2.0");
    return absl::StrContains(tenant, '/') ? "" : tenant;
  }
  return "";
}

bool IsGuid(std::string_view text) {
  constexpr std::string_view kForm = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, kForm, [](char c, char form) {
    return form == 'x' ? absl::ascii_isxdigit(c) : c == form;
  });
}

bool IsGoogle(std::string_view issuer) {
  return absl::StripPrefix(issuer, "https://") == "accounts.google.com";
}

bool IsSameTenant(std::string_view a, std::string_view b) {
  return IsGuid(EntraTenant(a)) && absl::EqualsIgnoreCase(EntraTenant(a), EntraTenant(b));
}

std::string ForTenant(std::string_view issuer, std::string_view tenant) {
  return absl::StrReplaceAll(issuer, {{kAnyTenant, tenant}});
}

}  // namespace

bool SameIssuer(std::string_view a, std::string_view b) {
  return absl::StripSuffix(a, "/") == absl::StripSuffix(b, "/");
}

bool MayAnnounce(std::string_view configured, std::string_view announced) {
  const std::string_view tenant = EntraTenant(configured);
  if (absl::StrContains(announced, kAnyTenant)) {
    // Only these two addresses ask for every tenant.
    return std::ranges::any_of(std::array{"common", "organizations"}, [&](std::string_view all) {
      return SameIssuer(ForTenant(announced, all), configured) ||
             (tenant == all && EntraTenant(announced) == kAnyTenant);
    });
  }
  // A tenant may be addressed by a domain name, and always announces its id.
  const bool by_name = !tenant.empty() && !IsGuid(tenant) && IsGuid(EntraTenant(announced));
  return by_name || SameIssuer(configured, announced) || IsSameTenant(configured, announced);
}

bool IsFrom(const json::Node& claims, std::string_view issuer) {
  const std::string_view tenant = claims["tid"].string();
  if (absl::StrContains(issuer, kAnyTenant) && !IsGuid(tenant)) return false;
  const std::string expected = ForTenant(issuer, tenant);
  const std::string_view actual = claims["iss"].string();
  return actual == expected || (IsGoogle(actual) && IsGoogle(expected)) ||
         IsSameTenant(actual, expected);
}

bool MaySign(std::string_view key_issuer, const json::Node& claims) {
  const std::string_view tenant = EntraTenant(key_issuer);
  return !IsGuid(tenant) || absl::EqualsIgnoreCase(tenant, claims["tid"].string());
}

}  // namespace cuttle::filters::jwt
