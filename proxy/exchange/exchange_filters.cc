// The parts of an exchange that only a rule with filters, or a deferred lookup, runs.

#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "proxy/exchange/exchange.h"
#include "proxy/exchange/forwarded.h"
#include "proxy/exchange/grpc.h"
#include "proxy/http/path_readings.h"
#include "proxy/routing/guard_check.h"
#include "proxy/routing/work_meter.h"
#include "proxy/tls/connection_info.h"

namespace cuttle::exchange {

using http::Cause;

namespace {

// For the log and the metrics, as in nginx.
constexpr int kStatusOfDropped = 444;

// The path that a filter's `rewrite` has put in place of the request's. Empty if there is none.
std::string_view FiltersRewrite(const filter::Chain& chain, const RouteDecision& route) {
  const filter::Chain::Choices* const chosen = chain.choices();
  const bool rewritten = chosen != nullptr && chosen->normal_path;
  return rewritten && chosen->path != route.path().normal ? chosen->path : "";
}

std::vector<std::string> WithPathAndReadings(std::vector<std::string> paths,
                                             std::string_view path) {
  const auto add = [&](std::string_view one) {
    if (!absl::c_linear_search(paths, one)) paths.emplace_back(one);
  };
  add(path);
  if (!http::HasOneReading(path)) absl::c_for_each(http::ReadingsOf(path), add);
  return paths;
}

// Whether `path` is another rule's, which has guards that this one shares.
bool LeadsToSharedGuard(std::string_view path, RouteDecision& route, http::RequestHead& head) {
  const routing::Port* const port = route.peer().listen_socket->port();
  const routing::Listener* const listener = port == nullptr ? nullptr : port->Find(route.host());
  if (listener == nullptr) return false;
  // If this leaves the search undone, SetBackendPath refuses the request.
  routing::WorkMeter meter(route.budget(), route.rule(), /*can_wait=*/false);
  bool shares_guard = false;
  routing::FilterPathEvadesGuard(*listener, route.host(), *route.rule(), route.backend(),
                                 route.path().normal, {path, path}, head, &shares_guard);
  return shares_guard;
}

}  // namespace

filter::Chain& Exchange::chain() {
  filter::Chain::Owner& owner = *this;
  if (!chain_) chain_.emplace(worker_.filters, owner, *request_, route_.budget());
  return *chain_;
}

// The request waits in its lane, which keeps its body meanwhile.
void Exchange::DeferLookUp(std::string_view tenant) {
  chain().request_lane().HoldUntilTurn(tenant, [this] { ResumeRouting(); });
}

void Exchange::ResumeRouting() {
  const Lookup found = route_.ResumeLookUp(peer_.listen_socket->port(), worker_.identity_headers);
  TranslateIfGrpcWeb(found);
  if (found.refusal) return Fail(*found.refusal);
  if (found.deferred) return DeferLookUp(*found.deferred);
  if (Enter(found) && Admit() && DecodeWaitingText()) std::ignore = BeginFilters();
}

bool Exchange::BeginFilters() {
  const routing::Rule& rule = *route_.rule();
  chain().set_tenant(rule.route->tenant());
  if (rule.route->pre_routing) {
    return chain_->BeginWithListener(rule.filters) || Refuse(Cause::kFailedRule);
  }
  // A browser sends no credentials with a preflight, which therefore stops short of authentication.
  return chain_->Begin(
             rule.filters,
             route_.backend() != nullptr ? route_.backend()->filters : filter::Chain::Slots(),
             route_.preflight() != nullptr ? rule.early_filters : SIZE_MAX) ||
         Refuse(Cause::kFailedRule);
}

bool Exchange::Apply(const filter::Chain::Choices& chosen) {
  http::RequestHead& head = request_->head;
  if (chosen.query) head.query = *chosen.query;
  if (!chosen.path.empty()) {
    const std::optional<Cause> refusal =
        route_.SetBackendPath(peer_.listen_socket->port(), chosen.path, chosen.cluster != nullptr);
    if (refusal) return Refuse(*refusal);
  }
  if (chosen.normal_path) {
    head.path = http::NormalizePath(head.path, request_->arena).value_or(head.path);
  }
  if (!chosen.authority.empty()) head.authority = chosen.authority;
  return true;
}

void Exchange::AskForBody() {
  http::Headers& headers = request_->head.headers;
  if (!headers.HasToken(http::Field::kExpect, "100-continue")) return;
  headers.Remove(http::Field::kExpect);
  responder_->SendHead({.status = 100}, /*end=*/false);
}

// The request meets its new rule as if a client had sent it so, with its headers as they now are.
// What no client could claim, the old rule's filters cannot either: they may be another tenant's.
void Exchange::Reroute(bool forwarded_headers_edited) {
  if (chain_->awaits_route()) {
    if (const std::optional<Cause> refusal = route_.TakeEditedPath()) Fail(*refusal);
    return;
  }
  http::RequestHead& head = request_->head;
  const Lookup found =
      route_.LookUpAgain(peer_.listen_socket->port(), [this] { chain_->RestoreRulesWithheld(); });
  if (found.refusal) return Fail(*found.refusal);
  if (found.match->rule == route_.rule() && !chain_->restarts()) {
    route_.set_match(*found.match);
    return chain_->Recheck();
  }
  // A listener's filters decide what its routes match on, and a rule's may be another tenant's.
  const bool same_tenant = found.match->rule->route->tenant() == route_.rule()->route->tenant();
  if (found.listener->config->has_filters || !chain_->ResetForReroute(same_tenant)) {
    return Fail(Cause::kFilterFailed);
  }

  RemoveIdentityHeaders(worker_.identity_headers, head.headers);
  if (forwarded_headers_edited) {
    SetForwardedHeaders(peer_, /*trusted=*/{}, *request_);
    head.headers.Remove(http::Field::kXForwardedFor);
    head.headers.Remove(http::Field::kXRealIp);
    head.headers.Add("X-Forwarded-For", route_.ClientIp());
    head.headers.Add("X-Real-IP", route_.ClientIp());
  }
  if (Enter(found)) std::ignore = BeginFilters();
}

void Exchange::ReplyForFilter(http::ResponseHead& head, std::string_view body) {
  if (status_ != 0) return Fail(Cause::kFilterReply);
  accounting_.NoteCause(http::Describe(Cause::kFilterReply).name);
  worker_.stats().CountCause(Cause::kFilterReply);
  if (head.status == filter::Chain::kDropped) {
    status_ = kStatusOfDropped;
    return Finish();
  }
  if (IsGrpc(request_->head) && head.status != 200) {
    ToGrpcRefusal(head);
    body = {};
  }
  Reply(head, body);
}

std::optional<std::string_view> Exchange::Describe(cuttle_property property) {
  const auto list =
      [this](const std::vector<std::string>& paths) -> std::optional<std::string_view> {
    if (paths.empty()) return std::nullopt;
    return request_->arena.Copy(absl::StrJoin(paths, " "));
  };
  switch (property) {
    case CUTTLE_HOST:
      return route_.host();
    case CUTTLE_RAW_PATH:
      return route_.path().raw;
    case CUTTLE_PATH_READINGS:
      if (const std::string_view path = FiltersRewrite(*chain_, route_);
          !path.empty() && LeadsToSharedGuard(path, route_, request_->head)) {
        return list(WithPathAndReadings(route_.PathReadings(), path));
      }
      return list(route_.PathReadings());
    case CUTTLE_REWRITTEN_PATHS:
      if (const std::string_view path = FiltersRewrite(*chain_, route_); !path.empty()) {
        return list(WithPathAndReadings({}, path));
      }
      return list(route_.RewrittenPaths());
    case CUTTLE_SCHEME:
      return peer_.scheme;
    case CUTTLE_CLIENT_ADDRESS:
      return route_.ClientIp();
    case CUTTLE_CLIENT_CERTIFICATES:
      if (peer_.tls == nullptr || peer_.tls->ClientCertificates().empty()) return std::nullopt;
      return peer_.tls->ClientCertificates();
    case CUTTLE_CLIENT_VERIFIED:
      if (peer_.tls == nullptr || !peer_.tls->client_verified()) return std::nullopt;
      return "true";
    case CUTTLE_SERVER_NAME:
      if (peer_.server_name.empty()) return std::nullopt;
      return peer_.server_name;
    case CUTTLE_LOCAL_ADDRESS:
      return request_->arena.Copy(peer_.Destination().IpToString());
    case CUTTLE_LOCAL_PORT:
      return request_->arena.Copy(std::to_string(peer_.Destination().port()));
    case CUTTLE_ROUTE:
      return route_.rule()->route->meter->route();
    case CUTTLE_RULE:
      return route_.rule()->name;
    case CUTTLE_ENDPOINT:
      if (!call_ || call_->attempts() == 0) return std::nullopt;
      return request_->arena.Copy(call_->endpoint().ToString());
    case CUTTLE_CAUSE:
      if (accounting_.cause().empty()) return std::nullopt;
      return accounting_.cause();
    default:
      return std::nullopt;
  }
}

}  // namespace cuttle::exchange
