#include "proxy/exchange/steps.h"

#include <algorithm>

#include "proxy/exchange/edits.h"
#include "proxy/http/path_readings.h"
#include "proxy/routing/guard_check.h"

namespace cuttle::exchange {
namespace {

using http::Cause;

// In lower case, without the dot of the root.
std::string_view CanonicalHost(std::string_view host, http::Arena& arena) {
  if (host.ends_with('.')) host.remove_suffix(1);
  if (std::ranges::equal(host, host, {}, http::ToLower)) return host;
  char* const lower = arena.Allocate(host.size());
  std::ranges::transform(host, lower, http::ToLower);
  return {lower, host.size()};
}

}  // namespace

std::optional<Cause> Normalize(http::Request& request, std::string_view& host,
                               http::SpeltPath& path) {
  http::RequestHead& head = request.head;
  const std::optional<std::string_view> named = http::HostOf(head.authority);
  if (!named || !http::IsValidQuery(head.query)) return Cause::kMalformedRequest;
  if (head.path == "*" && head.method == "OPTIONS") return std::nullopt;
  const std::optional<std::string_view> normal = http::NormalizePath(head.path, request.arena);
  if (!normal) return Cause::kBadPath;
  const bool as_sent = normal->data() == head.path.data();
  path = {*normal, as_sent ? *normal : http::RemoveDotSegments(head.path, request.arena)};
  head.path = *normal;
  host = CanonicalHost(*named, request.arena);
  return std::nullopt;
}

bool FitsHandshake(std::string_view server_name, const routing::Port& port,
                   const routing::Listener& listener, std::string_view host) {
  const routing::ListenerConfig& config = *listener.config;
  return config.protocol == routing::Protocol::kHttps &&
         (host == server_name || (port.Find(server_name) == &listener &&
                                  (!config.host_must_match_sni || server_name.empty())));
}

std::optional<Cause> RefusalBy(const routing::ListenerConfig& listener, std::string_view path) {
  if (listener.failed) return Cause::kFailedRule;
  if (listener.reject_encoded_slashes && http::HasEncodedSlash(path)) return Cause::kBadPath;
  return std::nullopt;
}

Routed FindRule(const routing::Listener& listener, std::string_view host, http::SpeltPath& path,
                http::RequestHead& request) {
  const routing::MatchIndex::Found found = listener.routes.FindWithHostname(host, request);
  if (found.match == nullptr) return {.refusal = Cause::kNoRoute};
  // The rule's guards tell their services the normal form.
  if (found.match->rule->guards && http::MisleadsRouters(path.raw)) path.raw = path.normal;
  const auto rewrite = [&](const routing::PathEdit& edit, http::Arena& arena) {
    return EditPath(edit, path, found.match->path.size(), arena);
  };
  if (routing::EvadesGuard(listener, host, found, path.raw, rewrite, request)) {
    return {found.match, Cause::kBadPath};
  }
  return {found.match};
}

Applied ApplyActions(const routing::Actions& actions, const routing::Match& match,
                     http::SpeltPath path, const Peer& peer, http::Request& request) {
  const std::optional<routing::Redirect>& redirect = actions.redirect;
  const routing::PathEdit& edit = redirect ? redirect->path : actions.rewrite.path;
  const std::optional<std::string_view> edited =
      EditPath(edit, path, match.path.size(), request.arena);
  if (!edited) return {.refusal = Cause::kBadPath};
  if (redirect) return {.location = RedirectLocation(*redirect, peer, *edited, request)};
  if (!actions.rewrite.authority.empty()) request.head.authority = actions.rewrite.authority;
  if (edit.kind != routing::PathEdit::Kind::kNone) request.head.path = *edited;
  ApplyEdits(actions.request_headers, request.head.headers);
  return {};
}

http::CauseInfo DescribeFailure(Cause cause, const routing::Route* route) {
  const http::CauseInfo& info = http::Describe(cause);
  if ((info.status == 502 || cause == Cause::kBreakerOpen) && route != nullptr &&
      route->generic_errors) {
    return {info.name, 502, "Upstream error"};
  }
  return info;
}

}  // namespace cuttle::exchange
