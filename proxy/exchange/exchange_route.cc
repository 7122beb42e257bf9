// From the head of a request to its call: the listener, the rule, the backend and their actions.

#include <string>
#include <utility>

#include "proxy/exchange/affinity.h"
#include "proxy/exchange/cors.h"
#include "proxy/exchange/edits.h"
#include "proxy/exchange/exchange.h"
#include "proxy/exchange/forwarded.h"
#include "proxy/exchange/grpc.h"
#include "proxy/exchange/steps.h"
#include "proxy/http/cdn_loop.h"
#include "proxy/tls/context.h"

namespace cuttle::exchange {
namespace {

using http::Cause;

bool IsMisdirected(const Peer& peer, const routing::Port& port, const routing::Listener& listener,
                   std::string_view host, bool https_target) {
  const routing::ListenerConfig& config = *listener.config;
  if (peer.tls == nullptr) {
    // Only a proxy that is believed about the scheme can have ended the TLS for us.
    return https_target && !config.forwarded_headers_from.Contains(peer.address);
  }
  return !FitsHandshake(peer.server_name, port, listener, host) || config.tls == nullptr ||
         !config.tls->Admits(*peer.tls);
}

}  // namespace

bool Exchange::Route() {
  if (context_.tracer != nullptr) JoinTrace();
  http::RequestHead& head = request_->head;
  if (const std::optional<Cause> refusal = Normalize(*request_, host_, path_)) {
    return Refuse(*refusal);
  }
  if (head.path == "*") {
    // This asks about the server, and not about any resource.
    http::ResponseHead no_content{.status = 204};
    Reply(no_content);
    return false;
  }

  const routing::Listener* const listener = FindListener();
  if (listener == nullptr) return false;
  peer_.timeouts = listener->config->timeouts;
  if (!http::RecordPass(head.headers)) return Refuse(Cause::kLoop);
  // Before matching, so that a route cannot be reached by forging one of these.
  client_address_ = SetForwardedHeaders(peer_, listener->config->forwarded_headers_from, *request_);
  RemoveIdentityHeaders(context_.identity_headers, head.headers);
  const Routed routed = FindRule(*listener, host_, path_, head);
  return routed.refusal ? Refuse(*routed.refusal) : Enter(*listener, *routed.match);
}

const routing::Listener* Exchange::FindListener() {
  const routing::Port* const port = peer_.listen_socket->port();
  const routing::Listener* const listener = port == nullptr ? nullptr : port->Find(host_);
  if (listener == nullptr) {
    Fail(Cause::kNoRoute);
  } else if (IsMisdirected(peer_, *port, *listener, host_, request_->head.https_target)) {
    Fail(Cause::kMisdirected);
  } else if (const std::optional<Cause> refusal = RefusalBy(*listener->config, path_.normal)) {
    Fail(*refusal);
  } else {
    return listener;
  }
  return nullptr;
}

bool Exchange::Enter(const routing::Listener& listener, const routing::Match& match) {
  const http::RequestHead& head = request_->head;
  match_ = &match;
  const routing::Rule& rule = *match.rule;
  pin_.Hold(context_.pins, *rule.route);
  backend_ = ChooseBackend();
  PrefetchSeries(listener);
  if (rule.failed) return Refuse(Cause::kFailedRule);

  for (const routing::Actions* actions :
       {rule.actions.get(), backend_ ? backend_->actions.get() : nullptr}) {
    if (actions == nullptr) continue;
    actions_.push_back(actions);
    if (!actions->cors) continue;
    origin_ = head.headers.Get("origin").value_or("");
    if (preflight_ == nullptr && IsPreflight(head)) preflight_ = &*actions->cors;
  }

  deadline_ = started_ + rule.request_timeout;
  deadline_cause_ = Cause::kRequestTimeout;
  if (const auto timeout = GrpcTimeout(head.headers);
      timeout && *timeout < rule.request_timeout && IsGrpc(head)) {
    deadline_ = started_ + *timeout;
    deadline_cause_ = Cause::kGrpcDeadline;
  }
  NoteActivity();
  return true;
}

// A session, or a login on a connection, stays with its endpoint whatever the weights have become.
const routing::Backend* Exchange::ChooseBackend() {
  const routing::Rule& rule = *match_->rule;
  if (rule.affinity) preferred_host_ = ReadAffinity(*rule.affinity, request_->head.headers);
  if (!peer_.private_pools.empty()) {
    for (const routing::Backend& backend : rule.backends) {
      const upstream::Balancer* const balancer =
          backend.cluster ? backend.cluster->BalancerFor(context_.upstream).get() : nullptr;
      if (balancer != nullptr && peer_.private_pools.FindHost(client_address_, *balancer) != 0) {
        return &backend;
      }
    }
  }
  if (preferred_host_ != 0) {
    for (const routing::Backend& backend : rule.backends) {
      if (backend.cluster && backend.cluster->HasUsable(context_.upstream, preferred_host_))
        return &backend;
    }
  }
  return rule.PickBackend(context_.upstream.Random());
}

void Exchange::Begin(bool end) {
  if (match_->rule->filters.empty() && (backend_ == nullptr || backend_->filters.empty())) {
    ForwardRequestHead(end);
  } else if (BeginFilters()) {
    chain_->request_lane().OnRequestHead(end);
  }
}

upstream::Cluster* Exchange::Prepare() {
  using Builtin = routing::Rule::Builtin;
  if (preflight_ != nullptr) {
    http::ResponseHead answer{.status = 204};
    AddPreflightHeaders(*preflight_, *request_, answer.headers);
    Reply(answer);
    return nullptr;
  }
  if (const Builtin builtin = match_->rule->builtin; builtin != Builtin::kNone) {
    http::ResponseHead answer;
    builtin == Builtin::kNotFound ? Fail(Cause::kNoRoute)
                                  : Reply(answer, AnswerBuiltin(builtin, context_.vitals, answer));
    return nullptr;
  }
  request_->head.path = path_.raw;
  for (const routing::Actions* actions : actions_) {
    if (!Apply(*actions)) return nullptr;
  }
  if (!CountHop()) return nullptr;
  upstream::Cluster* cluster = backend_ != nullptr ? backend_->cluster.get() : nullptr;
  if (const filter::Chain::Choices* const chosen = chain_ ? chain_->choices() : nullptr) {
    if (!Apply(*chosen)) return nullptr;
    if (chosen->cluster != nullptr) cluster = chosen->cluster.get();
  }
  if (cluster == nullptr) Fail(Cause::kNoBackend);
  return cluster;
}

bool Exchange::Apply(const routing::Actions& actions) {
  const Applied applied = ApplyActions(actions, *match_, path_, peer_, *request_);
  if (applied.refusal) return Refuse(*applied.refusal);
  if (!actions.redirect) return true;
  http::ResponseHead answer{.status = actions.redirect->status, .content_length = 0};
  answer.headers.Add("Location", applied.location);
  Reply(answer);
  return false;
}

bool Exchange::Apply(const filter::Chain::Choices& chosen) {
  http::RequestHead& head = request_->head;
  if (!chosen.path.empty()) {
    const auto path = SpellEditedPath(chosen.path, /*fixed=*/0, path_, request_->arena);
    if (!path) return Refuse(Cause::kBadPath);
    head.path = *path;
  }
  if (!chosen.authority.empty()) head.authority = chosen.authority;
  if (chosen.query) head.query = *chosen.query;
  return true;
}

// Max-Forwards: RFC 9110, section 7.6.2.
bool Exchange::CountHop() {
  http::RequestHead& head = request_->head;
  if (head.method != "OPTIONS" && head.method != "TRACE") return true;
  const std::optional<int64_t> hops =
      http::ParseDecimal(head.headers.Get("max-forwards").value_or(""));
  if (!hops) return true;
  if (*hops == 0) {
    // The echo that TRACE asks for would show the client what filters have added.
    http::ResponseHead answer{.status = head.method == "OPTIONS" ? 204 : 501, .content_length = 0};
    Reply(answer);
    return false;
  }
  head.headers.Remove("max-forwards");
  head.headers.Add("Max-Forwards", request_->arena.Copy(std::to_string(*hops - 1)));
  return true;
}

void Exchange::ForwardRequestHead(bool end) {
  request_ended_ = end;
  if (end) sent_ = loop_.now();
  const std::string_view authority = request_->head.authority;
  upstream::Cluster* const cluster = Prepare();
  if (cluster == nullptr) return;
  for (const routing::Actions* actions : actions_) StartMirrors(*actions);

  upstream::Call& call =
      call_.emplace(context_.upstream, *cluster, match_->rule->retry, *request_, response_);
  if (request_->head.authority.data() != authority.data()) call.KeepHost();
  call.UsePrivatePools(peer_.private_pools);
  call.Start(client_address_, preferred_host_, end);
  if (!client_ended_) UpdateFlowControl();
}

void Exchange::StartMirrors(const routing::Actions& actions) {
  // A tunnel is a conversation, and a copy of one side means nothing.
  if (!request_->head.upgrade.empty()) return;
  for (const routing::Mirror& mirror : actions.mirrors) {
    if (context_.upstream.Random() % mirror.denominator >= mirror.numerator) continue;
    if (Mirror::Handle started = Mirror::Start(context_, pin_, *mirror.cluster, request_->head,
                                               client_address_, request_ended_)) {
      mirrors_.push_back(std::move(started));
    }
  }
}

}  // namespace cuttle::exchange
