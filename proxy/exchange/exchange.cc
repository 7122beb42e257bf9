#include "proxy/exchange/exchange.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "proxy/exchange/affinity.h"
#include "proxy/exchange/cors.h"
#include "proxy/exchange/edits.h"
#include "proxy/exchange/forwarded.h"
#include "proxy/exchange/grpc.h"
#include "proxy/http/target.h"
#include "proxy/tls/context.h"

namespace cuttle::exchange {
namespace {

using http::Cause;

// As routes spell it: in lower case, without the dot of the root.
std::string_view CanonicalHost(std::string_view host, http::Arena& arena) {
  if (host.ends_with('.')) host.remove_suffix(1);
  if (std::ranges::equal(host, host, {}, http::ToLower)) return host;
  char* const lower = arena.Allocate(host.size());
  std::ranges::transform(host, lower, http::ToLower);
  return {lower, host.size()};
}

// A connection may be used for any host of the listener that it shook hands with, and no other:
// that listener's certificate and client authentication are what it has been through.
bool IsMisdirected(const Peer& peer, const routing::Port& port, const routing::Listener& listener,
                   std::string_view host) {
  if (peer.tls == nullptr) return false;
  const routing::ListenerConfig& config = *listener.config;
  return config.protocol != routing::Protocol::kHttps || config.tls == nullptr ||
         (host != peer.server_name && port.Find(peer.server_name) != &listener) ||
         !config.tls->Admits(*peer.tls);
}

}  // namespace

void Exchange::Start(Context& context, Peer& peer, const routing::Port* port, http::Stream& client,
                     http::Responder& responder, std::unique_ptr<http::Request> request, bool end) {
  auto* const exchange = new Exchange(context, peer, client, responder, std::move(request), end);
  responder.SetReceiver(*exchange);
  if (!exchange->Route(peer, port)) return;
  if (upstream::Cluster* const cluster = exchange->Prepare()) exchange->Forward(*cluster);
}

Exchange::Exchange(Context& context, const Peer& peer, http::Stream& client,
                   http::Responder& responder, std::unique_ptr<http::Request> request, bool end)
    : context_(context),
      loop_(context.upstream.loop()),
      peer_(peer),
      client_(&client),
      responder_(responder),
      request_(std::move(request)),
      started_(loop_.now()),
      timer_(loop_, [this] { OnTimer(); }),
      request_ended_(end) {}

// --- From the head to the call -----------------------------------------------------------------

bool Exchange::Route(Peer& peer, const routing::Port* port) {
  const auto refuse = [this](Cause cause) {
    Fail(cause);
    return false;
  };
  http::RequestHead& head = request_->head;
  const std::optional<std::string_view> named = http::HostOf(head.authority);
  if (!named || !http::IsValidQuery(head.query)) return refuse(Cause::kMalformedRequest);
  if (head.path == "*" && head.method == "OPTIONS") {
    // This asks about the server, and not about any resource.
    http::ResponseHead no_content{.status = 204};
    Reply(no_content);
    return false;
  }
  const std::optional<std::string_view> path = http::NormalizePath(head.path, request_->arena);
  if (!path) return refuse(Cause::kBadPath);
  head.path = path_ = *path;

  const std::string_view host = CanonicalHost(*named, request_->arena);
  const routing::Listener* const listener = port == nullptr ? nullptr : port->Find(host);
  if (listener == nullptr) return refuse(Cause::kNoRoute);
  if (IsMisdirected(peer, *port, *listener, host)) return refuse(Cause::kMisdirected);
  const routing::ListenerConfig& config = *listener->config;
  if (config.failed) return refuse(Cause::kFailedRule);
  if (config.reject_encoded_slashes && http::HasEncodedSlash(path_)) return refuse(Cause::kBadPath);
  peer.timeouts = config.timeouts;

  // Before matching, so that a route cannot be reached by forging one of these.
  client_address_ = SetForwardedHeaders(peer, config.forwarded_headers_from, *request_);
  match_ = listener->Find(host, head);
  if (match_ == nullptr) return refuse(Cause::kNoRoute);
  pin_.Hold(context_.pins, *match_->rule->route);
  return !match_->rule->failed || refuse(Cause::kFailedRule);
}

upstream::Cluster* Exchange::Prepare() {
  const routing::Backend* const backend = ChooseBackend();
  if (!Apply(match_->rule->actions.get())) return nullptr;
  if (backend != nullptr && !Apply(backend->actions.get())) return nullptr;
  if (backend != nullptr && backend->cluster != nullptr) return backend->cluster.get();
  Fail(Cause::kNoBackend);
  return nullptr;
}

// A session stays with its endpoint whatever the weights have become.
const routing::Backend* Exchange::ChooseBackend() {
  const routing::Rule& rule = *match_->rule;
  if (rule.affinity) preferred_host_ = ReadAffinity(*rule.affinity, request_->head.headers);
  if (preferred_host_ != 0) {
    for (const routing::Backend& backend : rule.backends) {
      if (backend.cluster && backend.cluster->HasUsable(context_.upstream, preferred_host_))
        return &backend;
    }
  }
  return rule.PickBackend(context_.upstream.Random());
}

bool Exchange::Apply(const routing::Actions* actions) {
  if (actions == nullptr) return true;
  actions_.push_back(actions);
  http::RequestHead& head = request_->head;
  const auto edit = [this](const routing::PathEdit& path) {
    return EditPath(path, path_, match_->path.size(), request_->arena);
  };
  if (actions->cors) {
    origin_ = head.headers.Get("origin").value_or("");
    if (IsPreflight(head)) {
      http::ResponseHead answer{.status = 204};
      AddPreflightHeaders(*actions->cors, *request_, answer.headers);
      Reply(answer);
      return false;
    }
  }
  if (const std::optional<routing::Redirect>& redirect = actions->redirect) {
    http::ResponseHead answer{.status = redirect->status, .content_length = 0};
    answer.headers.Add("Location",
                       RedirectLocation(*redirect, peer_, edit(redirect->path), *request_));
    Reply(answer);
    return false;
  }
  const routing::Rewrite& rewrite = actions->rewrite;
  if (!rewrite.authority.empty()) head.authority = rewrite.authority;
  if (rewrite.path.kind != routing::PathEdit::Kind::kNone) head.path = edit(rewrite.path);
  ApplyEdits(actions->request_headers, head.headers);
  return true;
}

void Exchange::Forward(upstream::Cluster& cluster) {
  const routing::Rule& rule = *match_->rule;
  deadline_ = started_ + rule.request_timeout;
  if (const auto timeout = GrpcTimeout(request_->head.headers);
      timeout && *timeout < rule.request_timeout && IsGrpc(request_->head)) {
    deadline_ = started_ + *timeout;
    deadline_cause_ = Cause::kGrpcDeadline;
  }
  NoteActivity();
  for (const routing::Actions* actions : actions_) StartMirrors(*actions);

  upstream::Call& call =
      call_.emplace(context_.upstream, cluster, rule.retry, *request_, response_);
  call.Start(client_address_, preferred_host_, request_ended_);
  if (client_ != nullptr && !request_ended_ && call.congested()) client_->Pause(true);
}

void Exchange::StartMirrors(const routing::Actions& actions) {
  // A tunnel is a conversation, and a copy of one side means nothing.
  if (!request_->head.upgrade.empty()) return;
  for (const routing::Mirror& mirror : actions.mirrors) {
    if (context_.upstream.Random() % mirror.denominator >= mirror.numerator) continue;
    if (Mirror::Handle started = Mirror::Start(context_, *match_->rule->route, *mirror.cluster,
                                               request_->head, client_address_, request_ended_)) {
      mirrors_.push_back(std::move(started));
    }
  }
}

// --- From the client ---------------------------------------------------------------------------

void Exchange::OnBody(std::string_view data, bool end) {
  request_ended_ = end;
  NoteActivity();
  for (const Mirror::Handle& mirror : mirrors_) mirror->SendBody(data, end);
  call_->SendBody(data, end);
  if (end && response_ended_) return Finish();
  if (!end && call_->congested()) client_->Pause(true);
}

void Exchange::OnTrailers(const http::Headers& trailers) {
  request_ended_ = true;
  // Some servers merge trailers into the head, where these would pass for ours.
  http::Headers kept = trailers;
  RemoveForwardedHeaders(kept);
  for (const Mirror::Handle& mirror : mirrors_) mirror->SendTrailers(kept);
  call_->SendTrailers(kept);
}

void Exchange::OnDrained() {
  NoteActivity();
  call_->Pause(false);
}

void Exchange::OnReset(Cause cause) {
  client_ = nullptr;
  if (cause == Cause::kMalformedRequest && status_ == 0) {
    // The body broke its framing, and the codec answers that.
    status_ = http::Describe(cause).status;
    context_.upstream.stats().CountCause(cause);
  }
  Finish();
}

// --- From the backend --------------------------------------------------------------------------

void Exchange::Response::OnHead(http::ResponseHead& head, bool end) {
  Exchange& self = exchange_;
  if (head.status == 101) self.deadline_ = io::kNever;
  self.NoteActivity();
  if (!head.interim()) {
    if (const auto& affinity = self.match_->rule->affinity;
        affinity && self.call_->host_id() != self.preferred_host_) {
      WriteAffinity(*affinity, self.call_->host_id(), self.peer_.tls != nullptr,
                    self.request_->arena, head.headers);
    }
    self.grpc_response_ = head.status == 200 && head.content_length == http::kUnknownLength &&
                          IsGrpc(self.request_->head);
    self.Decorate(head);
  }
  self.responder_.SendHead(head, end);
  if (end) self.EndResponse();
}

void Exchange::Response::OnBody(std::string_view data, bool end) {
  Exchange& self = exchange_;
  self.client_->SendBody(data, end);
  if (end) return self.EndResponse();
  self.NoteActivity();
  if (self.client_->congested()) self.call_->Pause(true);
}

void Exchange::Response::OnTrailers(const http::Headers& trailers) {
  exchange_.client_->SendTrailers(trailers);
  exchange_.EndResponse();
}

void Exchange::Response::OnDrained() {
  exchange_.NoteActivity();
  exchange_.client_->Pause(false);
}

// --- Endings -----------------------------------------------------------------------------------

// Every final head comes through here, our own too.
void Exchange::Decorate(http::ResponseHead& head) {
  status_ = head.status;
  for (const routing::Actions* actions : actions_) {
    if (actions->cors) AddCorsHeaders(*actions->cors, origin_, request_->arena, head.headers);
    ApplyEdits(actions->response_headers, head.headers);
  }
}

void Exchange::Reply(http::ResponseHead& head, std::string_view text) {
  Decorate(head);
  if (text.empty()) {
    responder_.SendHead(head, /*end=*/true);
  } else {
    http::SendText(*client_, responder_, head, text);
  }
  Finish();
}

void Exchange::Fail(Cause cause) {
  VLOG(1) << "a request from " << peer_.ip << " ended with " << http::Describe(cause).name
          << (match_ == nullptr ? "" : " on route " + match_->rule->route->source);
  // In a tunnel, a reset is as ordinary a way to leave as any.
  if (status_ != 101 || cause != Cause::kReset) context_.upstream.stats().CountCause(cause);
  if (status_ != 0) {
    if (grpc_response_) {
      http::Headers trailers;
      AddGrpcStatus(cause, trailers);
      client_->SendTrailers(trailers);
    }
    return Finish();
  }
  if (!IsGrpc(request_->head)) {
    http::ResponseHead head{.status = http::Describe(cause).status};
    // Whatever follows a malformed request cannot be trusted to be another.
    head.last = head.status == 400;
    return Reply(head, http::Describe(cause).text);
  }
  http::ResponseHead head{.status = 200};
  head.headers.Add("content-type", "application/grpc", http::Field::kContentType);
  AddGrpcStatus(cause, head.headers);
  Reply(head);
}

// A response ends the exchange, even with the request unfinished. A tunnel closes half by half.
void Exchange::EndResponse() {
  response_ended_ = true;
  if (status_ != 101 || request_ended_) Finish();
}

void Exchange::Finish() {
  timer_.Cancel();
  mirrors_.clear();
  if (call_) call_->Close();
  if (client_ != nullptr) std::exchange(client_, nullptr)->Close();
  context_.upstream.stats().CountRequest(status_, loop_.now() - started_);
  loop_.Dispose(this);
}

void Exchange::NoteActivity() {
  timer_.Set(std::min(deadline_, loop_.now() + match_->rule->idle_timeout));
}

void Exchange::OnTimer() {
  const Cause cause = loop_.now() >= deadline_ ? deadline_cause_ : Cause::kIdleTimeout;
  // A client must not be able to eject endpoints or open a breaker by being impatient.
  const bool ours = cause != Cause::kGrpcDeadline;
  if (ours || loop_.now() - started_ >= std::chrono::seconds(1)) call_->BlameEndpoint();
  if (ours) call_->BlameCluster();
  Fail(cause);
}

}  // namespace cuttle::exchange
