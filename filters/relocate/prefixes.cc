#include "filters/relocate/prefixes.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace cuttle::filters::relocate {
namespace {

// Cuts off and returns what comes before the first of these characters.
std::string_view TakeUntil(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

void Skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!absl::StartsWithIgnoreCase(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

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

// As HTML reads it: seconds, a separator, an optional "url=", and a URL that may be in quotes.
std::optional<std::string> Prefixes::InRefresh(std::string_view value, const Hop& hop) const {
  std::string_view rest = value;
  Skip(rest, "0123456789.");
  Skip(rest, ";, \t");
  if (Consume(rest, "url")) {
    Skip(rest, " \t");
    if (!Consume(rest, "=")) return std::nullopt;
    Skip(rest, " \t");
  }
  const std::string_view quote = Consume(rest, "'") ? "'" : Consume(rest, "\"") ? "\"" : "";
  const std::string_view before = value.substr(0, value.size() - rest.size());
  const std::optional<std::string> url = InUrl(TakeUntil(rest, quote), hop);
  if (!url) return std::nullopt;
  return absl::StrCat(before, *url, rest);
}

std::optional<std::string> Prefixes::InCookie(std::string_view cookie) const {
  std::vector<std::string> parts = absl::StrSplit(cookie, ';');
  bool changed = false;
  // The first part is the cookie itself, which may be called Path.
  for (size_t i = 1; i < parts.size(); ++i) {
    std::string_view rest = parts[i];
    const std::string_view name = TakeUntil(rest, "=");
    if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(name), "path")) continue;
    Consume(rest, "=");
    const std::string_view path = absl::StripAsciiWhitespace(rest);
    if (!path.starts_with('/')) continue;
    parts[i] = absl::StrCat(name, "=", OuterPath(*this, path));
    changed = true;
  }
  if (!changed) return std::nullopt;
  return absl::StrJoin(parts, ";");
}

}  // namespace cuttle::filters::relocate
