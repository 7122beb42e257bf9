#include <algorithm>
#include <chrono>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "proxy/http/syntax.h"
#include "proxy/routing/compile.h"
#include "proxy/routing/validate.h"

namespace cuttle::routing {
namespace {

absl::Status BadAffinity(std::string_view value, std::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat("'", value, "' ", why));
}

bool HasHostPrefix(const v1::Affinity& affinity) {
  return absl::StartsWithIgnoreCase(affinity.cookie(), "__Host-");
}

// Browsers drop such a cookie unless it is Secure.
bool NeedsSecure(const v1::Affinity& affinity) {
  return affinity.same_site() == v1::Affinity::SITE_NONE || affinity.partitioned() ||
         HasHostPrefix(affinity) || absl::StartsWithIgnoreCase(affinity.cookie(), "__Secure-");
}

absl::Status CheckCookie(const v1::Affinity& affinity) {
  const std::string& path = affinity.path();
  const std::string& domain = affinity.domain();
  const auto fits_path = [](char c) { return absl::ascii_isgraph(c) && c != ';'; };
  if (!path.empty() && (path[0] != '/' || !std::ranges::all_of(path, fits_path))) {
    return BadAffinity(path, "is not a path that starts with '/' and has no ';' or space");
  }
  const auto fits_domain = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.'; };
  if (!std::ranges::all_of(domain, fits_domain)) return BadAffinity(domain, "is not a domain");
  if (HasHostPrefix(affinity) && (!domain.empty() || path.size() > 1)) {
    return BadAffinity(affinity.cookie(), "can have no domain, and no path but '/'");
  }
  if (NeedsSecure(affinity) && affinity.secure() == v1::Affinity::SECURE_NEVER) {
    return BadAffinity(affinity.cookie(), "must be Secure, or browsers drop it");
  }
  return absl::OkStatus();
}

int64_t WholeSeconds(const google::protobuf::Duration& duration) {
  return std::chrono::ceil<std::chrono::seconds>(io::DurationOr(duration, {})).count();
}

std::string CookieAttributes(const v1::Affinity& affinity, int64_t lifetime, bool tls) {
  std::string text = absl::StrCat("; Path=", affinity.path().empty() ? "/" : affinity.path());
  if (!affinity.domain().empty()) absl::StrAppend(&text, "; Domain=", affinity.domain());
  if (!affinity.has_http_only() || affinity.http_only()) text += "; HttpOnly";
  if (affinity.same_site() == v1::Affinity::SITE_UNSPECIFIED) text += "; SameSite=Lax";
  if (affinity.same_site() == v1::Affinity::SITE_STRICT) text += "; SameSite=Strict";
  if (affinity.same_site() == v1::Affinity::SITE_NONE) text += "; SameSite=None";
  if (affinity.secure() == v1::Affinity::SECURE_ALWAYS || NeedsSecure(affinity) ||
      (affinity.secure() == v1::Affinity::SECURE_UNSPECIFIED && tls)) {
    text += "; Secure";
  }
  if (affinity.partitioned()) text += "; Partitioned";
  if (affinity.permanent_cookie() && lifetime > 0) absl::StrAppend(&text, "; Max-Age=", lifetime);
  return text;
}

}  // namespace

absl::StatusOr<Affinity> CompileAffinity(const v1::Affinity& affinity) {
  const std::string& name = affinity.has_cookie() ? affinity.cookie() : affinity.header();
  if (!http::IsToken(name) || (!affinity.has_cookie() && http::IsPerHop(http::Classify(name)))) {
    return BadAffinity(name, "cannot name a cookie or a header");
  }
  if (absl::Status status = CheckCookie(affinity); !status.ok()) return status;
  const int64_t lifetime = WholeSeconds(affinity.lifetime());
  return Affinity{.name = name,
                  .in_cookie = affinity.has_cookie(),
                  .lifetime_seconds = lifetime,
                  .tls_attributes = CookieAttributes(affinity, lifetime, /*tls=*/true),
                  .plain_attributes = CookieAttributes(affinity, lifetime, /*tls=*/false),
                  .expires_seconds = WholeSeconds(affinity.expires()),
                  .rebalance = affinity.rebalance(),
                  .keep_after_failure = affinity.keep_after_failure(),
                  .omit_none_for_old_browsers = affinity.omit_none_for_old_browsers(),
                  .read_only = affinity.read_only()};
}

absl::Status ValidateAffinity(const v1::Affinity& affinity) {
  return CompileAffinity(affinity).status();
}

}  // namespace cuttle::routing
