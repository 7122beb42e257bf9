#include "proxy/exchange/edits.h"

#include <string>

namespace cuttle::exchange {

void ApplyEdits(const routing::HeaderEdits& edits, http::Headers& headers) {
  for (const std::string& name : edits.remove) headers.Remove(name);
  for (const auto& header : edits.add) headers.Add(header.name, header.value, header.field);
}

std::string_view EditPath(const routing::PathEdit& edit, std::string_view path, size_t matched,
                          http::Arena& arena) {
  if (edit.kind == routing::PathEdit::Kind::kNone) return path;
  if (edit.kind == routing::PathEdit::Kind::kFullPath) return edit.value;
  // Neither prefix ends with a slash, so the rest is empty or brings the one that is needed.
  const std::string_view joined = arena.Join({edit.value, path.substr(matched)});
  return joined.empty() ? "/" : joined;
}

std::string_view RedirectLocation(const routing::Redirect& redirect, const Peer& peer,
                                  std::string_view path, http::Request& request) {
  const std::string_view scheme = redirect.scheme.empty() ? peer.scheme() : redirect.scheme;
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
