#include "proxy/exchange/edits.h"

#include <string>

#include "proxy/http/target.h"
#include "re2/re2.h"

namespace cuttle::exchange {
namespace {

bool StartsWithSegments(std::string_view path, std::string_view prefix) {
  return path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '/');
}

std::optional<std::string_view> Substitute(const routing::PathEdit& edit, std::string_view path,
                                           http::Arena& arena) {
  std::string edited(path);
  if (!RE2::Replace(&edited, *edit.regex, edit.value)) return path;
  const std::string_view rooted = arena.Join({"/", edited});
  // With "/a(.*)" to "/public/\1", the path "/a../secret" would climb out of /public.
  for (std::string_view rest = rooted; !rest.empty();) {
    const std::string_view segment = http::TakeSegment(rest);
    const std::string_view alone(segment.data() - 1, segment.size() + 1);
    if (!segment.empty() && http::NormalizePath(alone, arena) == "/") return std::nullopt;
  }
  return http::NormalizePath(rooted, arena);
}

}  // namespace

void ApplyEdits(const routing::HeaderEdits& edits, http::Headers& headers) {
  for (const std::string& name : edits.remove) headers.Remove(name);
  for (const auto& header : edits.add) headers.Add(header.name, header.value, header.field);
}

std::optional<std::string_view> EditPath(const routing::PathEdit& edit, std::string_view path,
                                         size_t matched, http::Arena& arena) {
  switch (edit.kind) {
    case routing::PathEdit::Kind::kNone:
      return path;
    case routing::PathEdit::Kind::kFullPath:
      return edit.value;
    case routing::PathEdit::Kind::kRegex:
      return Substitute(edit, path, arena);
    case routing::PathEdit::Kind::kAffixes:
      matched = StartsWithSegments(path, edit.strip) ? edit.strip.size() : 0;
      break;
    case routing::PathEdit::Kind::kPrefix:
      break;
  }
  // Neither prefix ends with a slash, so the rest is empty or brings the one that is needed.
  const std::string_view joined = arena.Join({edit.value, path.substr(matched)});
  return joined.empty() ? "/" : joined;
}

std::string_view RedirectLocation(const routing::Redirect& redirect, const Peer& peer,
                                  std::string_view path, http::Request& request) {
  const std::string_view scheme = redirect.scheme.empty() ? peer.scheme : redirect.scheme;
  const uint32_t usual_port = scheme == "https" ? 443 : 80;
  uint32_t port = redirect.port;
  if (port == 0) port = redirect.scheme.empty() ? peer.port : usual_port;
  const std::string_view authority =
      redirect.hostname.empty() ? request.head.authority : redirect.hostname;
  return request.arena.Join({scheme, "://", http::HostOf(authority).value_or(""),
                             port == usual_port ? "" : ":" + std::to_string(port), path,
                             request.head.query});
}

}  // namespace cuttle::exchange
