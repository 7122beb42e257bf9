#include "filters/relocate/prefixes.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "filters/relocate/values.h"

namespace cuttle::filters::relocate {
namespace {

bool SameAuthority(std::string_view a, std::string_view b, std::string_view scheme) {
  const std::string_view default_port = scheme == "https" ? ":443" : ":80";
  return absl::EqualsIgnoreCase(absl::StripSuffix(a, default_port),
                                absl::StripSuffix(b, default_port));
}

std::string OuterPath(const Prefixes& prefixes, std::string_view path) {
  std::string_view rest = path;
  if (absl::ConsumePrefix(&rest, prefixes.added) && (rest.empty() || rest[0] == '/')) path = rest;
  std::string outer = absl::StrCat(prefixes.stripped, path);
  return outer.empty() ? "/" : outer;
}

}  // namespace

std::optional<std::string> Prefixes::InUrl(std::string_view url, const Hop& hop) const {
  std::string_view scheme;
  if (Consume(url, "http:")) {
    scheme = "http";
  } else if (Consume(url, "https:")) {
    scheme = "https";
  }

  std::string origin;
  if (Consume(url, "//")) {
    const std::string_view authority = TakeUntil(url, "/?#");
    const auto names = [&](std::string_view other) {
      return scheme.empty() ? SameAuthority(authority, other, "http") ||
                                  SameAuthority(authority, other, "https")
                            : SameAuthority(authority, other, scheme);
    };
    if (authority.empty() || !names(hop.backend_authority)) return std::nullopt;
    // A backend that sees the public name may be sending the client from http to https.
    const bool upgrade = scheme == "https" && names(hop.authority);
    // An HTTP/1.0 client may have named no host. It gets a path alone.
    if (!hop.authority.empty()) {
      origin = absl::StrCat(upgrade ? scheme : hop.scheme, "://", hop.authority);
    }
  } else if (!scheme.empty() || !url.starts_with('/')) {
    return std::nullopt;
  }

  const std::string_view inner = TakeUntil(url, "?#");
  const std::string path = OuterPath(*this, inner.empty() ? "/" : inner);
  // "/v2//a.test" less "/v2" would name another host. Browsers read '\' as '/', and drop tabs.
  const bool like_host = origin.empty() && path.find_first_of("/\\\t", 1) == 1;
  return absl::StrCat(origin, like_host ? "/." : "", path, url);
}

std::optional<std::string> Prefixes::InCookiePath(std::string_view path) const {
  if (!path.starts_with('/')) return std::nullopt;
  return OuterPath(*this, path);
}

}  // namespace cuttle::filters::relocate
