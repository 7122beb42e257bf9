// The parts of an exchange that only a rule with filters runs.

#include <string>
#include <tuple>

#include "absl/strings/str_join.h"
#include "proxy/exchange/edits.h"
#include "proxy/exchange/exchange.h"
#include "proxy/exchange/forwarded.h"
#include "proxy/exchange/grpc.h"
#include "proxy/exchange/steps.h"
#include "proxy/http/path_readings.h"
#include "proxy/tls/session.h"

namespace cuttle::exchange {

using http::Cause;

bool Exchange::BeginFilters() {
  filter::Chain::Owner& owner = *this;
  if (!chain_) chain_.emplace(context_.filters, owner, *request_);
  const routing::Rule& rule = *match_->rule;
  // A browser sends no credentials with a preflight, which therefore stops short of authentication.
  return chain_->Begin(rule.filters,
                       backend_ != nullptr ? backend_->filters : filter::Chain::Slots(),
                       preflight_ != nullptr ? rule.early_filters : SIZE_MAX) ||
         Refuse(Cause::kFailedRule);
}

void Exchange::AskForBody() {
  http::Headers& headers = request_->head.headers;
  if (!headers.HasToken(http::Field::kExpect, "100-continue")) return;
  headers.Remove(http::Field::kExpect);
  responder_.SendHead({.status = 100}, /*end=*/false);
}

// The request meets its new rule as if a client had sent it so, with its headers as they now are.
// What no client could claim, the old rule's filters cannot either: they may be another tenant's.
void Exchange::Reroute(bool forwarded_headers_edited) {
  http::RequestHead& head = request_->head;
  const auto raw = SpellEditedPath(head.path, /*fixed=*/0, path_, request_->arena);
  if (!raw) return Fail(Cause::kBadPath);
  path_ = {head.path, *raw};
  const routing::Listener* const listener = FindListener();
  if (listener == nullptr) return;
  chain_->RestoreWithheld();
  const auto [match, refusal] = FindRule(*listener, host_, path_, head);
  if (refusal) return Fail(*refusal);
  if (match->rule == match_->rule) {
    match_ = match;
    return chain_->Recheck();
  }
  if (!chain_->ResetForReroute()) return Fail(Cause::kFilterFailed);

  RemoveIdentityHeaders(context_.identity_headers, head.headers);
  if (forwarded_headers_edited) {
    SetForwardedHeaders(peer_, /*trusted=*/{}, *request_);
    head.headers.Remove(http::Field::kXForwardedFor);
    head.headers.Remove(http::Field::kXRealIp);
    head.headers.Add("X-Forwarded-For", ClientIp());
    head.headers.Add("X-Real-IP", ClientIp());
  }
  actions_.clear();
  preflight_ = nullptr;
  preferred_host_ = 0;
  if (Enter(*listener, *match)) std::ignore = BeginFilters();
  FindSeries();
}

void Exchange::ReplyForFilter(http::ResponseHead& head, std::string_view body) {
  if (status_ != 0) return Fail(Cause::kFilterReply);
  if (cause_.empty()) cause_ = http::Describe(Cause::kFilterReply).name;
  context_.upstream.stats().CountCause(Cause::kFilterReply);
  if (IsGrpc(request_->head) && head.status != 200) {
    ToGrpcRefusal(head);
    body = {};
  }
  Reply(head, body);
}

std::optional<std::string_view> Exchange::Describe(cuttle_property property) {
  switch (property) {
    case CUTTLE_HOST:
      return host_;
    case CUTTLE_RAW_PATH:
      return path_.raw;
    case CUTTLE_PATH_READINGS:
      if (http::HasOneReading(path_.raw)) return std::nullopt;
      return request_->arena.Copy(absl::StrJoin(http::ReadingsOf(path_.raw), " "));
    case CUTTLE_SCHEME:
      return peer_.scheme;
    case CUTTLE_CLIENT_ADDRESS:
      return ClientIp();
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
      return match_->rule->route->meter->route();
    case CUTTLE_RULE:
      return match_->rule->name;
    case CUTTLE_CAUSE:
      return cause_.empty() ? std::nullopt : std::optional(cause_);
    default:
      return std::nullopt;
  }
}

}  // namespace cuttle::exchange
