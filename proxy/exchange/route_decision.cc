#include "proxy/exchange/route_decision.h"

#include <algorithm>

#include "cuttle/v1/listener.pb.h"
#include "proxy/exchange/cors.h"
#include "proxy/exchange/edits.h"
#include "proxy/exchange/forwarded.h"
#include "proxy/http/cdn_loop.h"
#include "proxy/http/path_readings.h"
#include "proxy/routing/guard_check.h"
#include "proxy/routing/work_meter.h"
#include "proxy/tls/context.h"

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

// Whether `config` takes a request on a connection that shook hands with another listener. A
// client's certificate was judged by that one's CAs, so it must not be shown to this one's filters.
bool MayBorrow(const Peer& peer, const routing::Port& port, const routing::ListenerConfig& config) {
  if (!config.borrows_connections) return false;
  const routing::Listener* const lender = port.Find(peer.server_name);
  return lender != nullptr && lender->config->lends_connections &&
         (peer.tls == nullptr || peer.tls->ClientCertificates().empty());
}

// Unless listeners share connections, a TLS connection may be used for any host of the listener
// that it shook hands with, and no other: that listener's certificate and client authentication are
// what it has been through.
bool IsMisdirected(const Peer& peer, const routing::Port& port, const routing::Listener& listener,
                   std::string_view host, bool https_target) {
  const routing::ListenerConfig& config = *listener.config;
  if (peer.scheme == "http") {
    // Only a proxy that is trusted about the scheme can have terminated the TLS for us.
    return https_target && !config.forwarded_headers_from.Contains(peer.address);
  }
  if (port.kind == routing::Port::Kind::kQuic && !config.http3) return true;
  const std::string_view sni = peer.server_name;
  const bool fits_handshake = config.protocol == routing::Protocol::kHttps &&
                              (host == sni || (port.Find(sni) == &listener &&
                                               (!config.host_must_match_sni || sni.empty())));
  if (!fits_handshake && !MayBorrow(peer, port, config)) return true;
  // The peer that proxy/explain makes up has no session.
  return peer.tls != nullptr && !(config.tls && config.tls->Admits(*peer.tls));
}

// Max-Forwards: RFC 9110, section 7.6.2.
std::optional<LocalReply> CountHop(http::Request& request) {
  http::RequestHead& head = request.head;
  if (head.method != "OPTIONS" && head.method != "TRACE") return std::nullopt;
  const std::optional<int64_t> hops =
      http::ParseDecimal(head.headers.Get("max-forwards").value_or(""));
  if (!hops) return std::nullopt;
  // The echo that TRACE asks for would show the client what filters have added.
  if (*hops == 0) return LocalReply{LocalReply::Kind::kLastHop, head.method == "TRACE" ? 501 : 204};
  head.headers.Remove("max-forwards");
  head.headers.Add("Max-Forwards", request.arena.Copy(std::to_string(*hops - 1)));
  return std::nullopt;
}

}  // namespace

std::optional<Cause> RouteDecision::Normalize() {
  http::RequestHead& head = request_.head;
  const std::optional<std::string_view> named = http::HostOf(head.authority);
  if (!named || !http::IsValidQuery(head.query)) return Cause::kMalformedRequest;
  if (head.path == "*" && head.method == "OPTIONS") return std::nullopt;
  const std::optional<std::string_view> normal = http::NormalizePath(head.path, request_.arena);
  if (!normal) return Cause::kBadPath;
  const bool as_sent = normal->data() == head.path.data();
  path_ = {*normal, as_sent ? *normal : http::RemoveDotSegments(head.path, request_.arena)};
  head.path = *normal;
  host_ = CanonicalHost(*named, request_.arena);
  return std::nullopt;
}

Lookup RouteDecision::LookUp(const routing::Port* port,
                             const std::vector<std::string>& identity_headers) {
  const Lookup found = FindListener(port);
  if (found.refusal) return found;
  const routing::Listener& listener = *found.listener;
  if (!http::RecordPass(request_.head.headers)) return {&listener, nullptr, Cause::kLoop};
  // Before matching, so that a route cannot be reached by forging one of these.
  const v1::ClientSettings& clients = *listener.config->clients;
  if (clients.drop_unusual_headers()) {
    RemoveUnusualHeaders(clients.allow_underscores(), request_.head.headers);
  }
  if (clients.copy_forwarded_headers()) {
    CopyForwardedHeaders(clients.client_address_header(), request_);
  }
  client_address_ = SetForwardedHeaders(peer_, listener.config->forwarded_headers_from, request_,
                                        clients.client_address_header());
  RemoveIdentityHeaders(identity_headers, request_.head.headers);
  return FindFiltersOrRule(listener);
}

Lookup RouteDecision::ResumeLookUp(const routing::Port* port,
                                   const std::vector<std::string>& identity_headers) {
  // A swap may have added some since. Those that the listener's filters have set are for the
  // routes.
  if (filtered_by_.empty()) RemoveIdentityHeaders(identity_headers, request_.head.headers);
  const Lookup found = FindListener(port);
  return found.refusal ? found : FindFiltersOrRule(*found.listener);
}

std::optional<Cause> RouteDecision::TakeEditedPath() {
  const auto raw = SpellEditedPath(request_.head.path, /*fixed=*/0, path_, request_.arena);
  if (!raw) return Cause::kBadPath;
  path_ = {request_.head.path, *raw};
  return std::nullopt;
}

Lookup RouteDecision::LookUpAgain(const routing::Port* port,
                                  absl::FunctionRef<void()> before_match) {
  if (const std::optional<Cause> refusal = TakeEditedPath()) return {.refusal = refusal};
  const Lookup found = FindListener(port);
  if (found.refusal) return found;
  before_match();
  return FindRule(*found.listener, /*can_wait=*/false);
}

Lookup RouteDecision::FindListener(const routing::Port* port) const {
  const routing::Listener* const listener = port == nullptr ? nullptr : port->Find(host_);
  if (listener == nullptr) return {.refusal = Cause::kNoRoute};
  if (IsMisdirected(peer_, *port, *listener, host_, request_.head.https_target)) {
    return {.refusal = Cause::kMisdirected};
  }
  if (listener->config->failed ||
      (listener->config->has_filters && listener->PreRoutingRule() == nullptr)) {
    return {.refusal = Cause::kFailedRule};
  }
  if (listener->config->clients->reject_encoded_slashes() && http::HasEncodedSlash(path_.normal)) {
    return {.refusal = Cause::kBadPath};
  }
  return {listener};
}

Lookup RouteDecision::FindFiltersOrRule(const routing::Listener& listener) {
  const routing::Rule* const rule =
      listener.config->has_filters ? listener.PreRoutingRule() : nullptr;
  if (rule == nullptr || rule->filters.empty() || rule->route->name == filtered_by_) {
    return FindRule(listener, /*can_wait=*/true);
  }
  // A swap has given the host to another listener, while the request was in the last one's filters.
  if (!filtered_by_.empty()) return {.refusal = Cause::kMisdirected};
  filtered_by_ = request_.arena.Copy(rule->route->name);
  return {&listener, &rule->matches.front()};
}

Lookup RouteDecision::FindRule(const routing::Listener& listener, bool can_wait) {
  routing::WorkMeter meter(budget_, /*rule=*/nullptr, can_wait);
  const Lookup found = MatchAndCheck(listener);
  if (budget_.refusal()) return {&listener, nullptr, budget_.refusal()};
  return meter.deferred() ? Lookup{.listener = &listener, .deferred = meter.deferred()} : found;
}

Lookup RouteDecision::MatchAndCheck(const routing::Listener& listener) {
  const routing::MatchIndex::Found found = listener.routes.Find(host_, request_.head);
  if (found.match == nullptr) return {&listener, nullptr, Cause::kNoRoute};
  const routing::Rule& rule = *found.match->rule;
  // The rewrite comes later, when the request cannot wait, so it takes its turn now.
  if (!routing::WorkMeter::Spend(&rule, rule.rewrite_instructions * path_.normal.size())) return {};
  // The guards of the rule and the listener tell their services the normal form.
  const bool filtered = listener.config->has_filters;
  if ((rule.guards || filtered) && http::MisleadsRouters(path_.raw)) path_.raw = path_.normal;
  // As CheckGuards does for a rule's guards.
  if (filtered && rule.Forwards() && http::AscentOf(path_.raw) != http::Ascent::kNone) {
    return {&listener, found.match, Cause::kBadPath};
  }
  const auto rewrite = [&](const routing::PathEdit& edit, http::Arena& arena) {
    return EditPath(edit, path_, found.match->path.size(), arena);
  };
  const routing::GuardCheck check =
      routing::CheckGuards(listener, host_, found, path_.raw, rewrite, request_.head);
  if (check.evades) return {&listener, found.match, Cause::kBadPath};
  rewrite_shares_guard_ = check.rewrite_shares_guard;
  return {&listener, found.match};
}

std::vector<std::string> RouteDecision::PathReadings() {
  std::vector<std::string> readings;
  if (!http::HasOneReading(path_.raw)) readings = http::ReadingsOf(path_.raw);
  if (!rewrite_shares_guard_) return readings;
  for (std::string& path : RewrittenPaths()) {
    if (std::ranges::count(readings, path) == 0) readings.push_back(std::move(path));
  }
  return readings;
}

std::vector<std::string> RouteDecision::RewrittenPaths() {
  const routing::PathEdit* const edit = rule()->PartialRewrite(backend_);
  if (edit == nullptr) return {};
  // If this leaves the rewrite undone, ApplyActions refuses the request.
  routing::WorkMeter meter(budget_, rule(), /*can_wait=*/false);
  http::Arena arena;
  const std::optional<std::string_view> sent = EditPath(*edit, path_, match_->path.size(), arena);
  const auto normal = sent ? http::NormalizePath(*sent, arena) : std::nullopt;
  if (!normal || *normal == path_.normal) return {};
  std::vector<std::string> paths = {std::string(*normal)};
  if (http::HasOneReading(*sent)) return paths;
  for (std::string& reading : http::ReadingsOf(*sent)) {
    if (reading != *normal) paths.push_back(std::move(reading));
  }
  return paths;
}

std::optional<Cause> RouteDecision::SetBackendPath(const routing::Port* port, std::string_view path,
                                                   bool filter_chose_backend) {
  const auto raw = SpellEditedPath(path, /*fixed=*/0, path_, request_.arena);
  if (!raw) return Cause::kBadPath;
  const routing::Listener* const listener = port == nullptr ? nullptr : port->Find(host_);
  if (listener == nullptr) return Cause::kNoRoute;
  routing::WorkMeter meter(budget_, rule(), /*can_wait=*/false);
  const bool evades = routing::FilterPathEvadesGuard(*listener, host_, *rule(),
                                                     filter_chose_backend ? nullptr : backend_,
                                                     path_.normal, {path, *raw}, request_.head);
  if (budget_.refusal()) return budget_.refusal();
  if (evades) return Cause::kBadPath;
  request_.head.path = *raw;
  return std::nullopt;
}

void RouteDecision::Select(Pins& pins, const routing::Match& match,
                           const routing::Backend* backend) {
  const routing::Rule& rule = *match.rule;
  pin_.Hold(pins, *rule.route);
  match_ = &match;
  backend_ = backend;
  actions_.clear();
  preflight_ = nullptr;
  if (rule.failed) return;
  for (const routing::Actions* actions :
       {rule.actions.get(), backend ? backend->actions.get() : nullptr}) {
    if (actions == nullptr) continue;
    actions_.push_back(actions);
    if (!actions->cors) continue;
    origin_ = request_.head.headers.Get("origin").value_or("");
    if (preflight_ == nullptr && IsPreflight(request_.head)) preflight_ = &*actions->cors;
  }
}

std::optional<LocalReply> RouteDecision::ApplyActions() {
  using Builtin = routing::Rule::Builtin;
  if (preflight_ != nullptr) return LocalReply{LocalReply::Kind::kPreflight, 204};
  const Builtin builtin = match_->rule->builtin;
  if (builtin == Builtin::kNotFound) return LocalReply{.cause = Cause::kNoRoute};
  if (builtin != Builtin::kNone) return LocalReply{LocalReply::Kind::kBuiltin, 200};
  request_.head.path = path_.raw;
  for (const routing::Actions* actions : actions_) {
    if (std::optional<LocalReply> reply = Apply(*actions)) return reply;
  }
  return CountHop(request_);
}

std::optional<LocalReply> RouteDecision::Apply(const routing::Actions& actions) {
  const std::optional<routing::Redirect>& redirect = actions.redirect;
  const routing::PathEdit& edit = redirect ? redirect->path : actions.rewrite.path;
  routing::WorkMeter meter(budget_, rule(), /*can_wait=*/false);
  const std::optional<std::string_view> edited =
      EditPath(edit, path_, match_->path.size(), request_.arena);
  if (budget_.refusal()) return LocalReply{.cause = *budget_.refusal()};
  if (!edited) return LocalReply{.cause = Cause::kBadPath};
  if (redirect) {
    return LocalReply{.kind = LocalReply::Kind::kRedirect,
                      .status = redirect->status,
                      .location = RedirectLocation(*redirect, peer_, *edited, request_)};
  }
  if (!actions.rewrite.authority.empty()) request_.head.authority = actions.rewrite.authority;
  if (edit.kind != routing::PathEdit::Kind::kNone) request_.head.path = *edited;
  ApplyEdits(actions.request_headers, request_.head.headers);
  return std::nullopt;
}

void RouteDecision::ApplyResponseActions(http::Headers& response) const {
  for (const routing::Actions* actions : actions_) {
    if (actions->cors) AddCorsHeaders(*actions->cors, origin_, request_.arena, response);
    ApplyEdits(actions->response_headers, response);
  }
}

http::CauseInfo RouteDecision::Describe(Cause cause) const {
  const http::CauseInfo& info = http::Describe(cause);
  const bool generic = match_ != nullptr && match_->rule->route->generic_errors &&
                       (info.status == 502 || cause == Cause::kBreakerOpen);
  return generic ? http::CauseInfo{info.name, 502, "Upstream error"} : info;
}

std::string_view RouteDecision::ClientIp() {
  if (client_address_ == peer_.address) return peer_.ip;
  if (client_ip_.empty()) client_ip_ = request_.arena.Copy(client_address_.IpToString());
  return client_ip_;
}

}  // namespace cuttle::exchange
