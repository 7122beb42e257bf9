#include "proxy/exchange/exchange.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "proxy/exchange/cors.h"
#include "proxy/exchange/forwarded.h"
#include "proxy/exchange/grpc.h"

namespace cuttle::exchange {
namespace {

using http::Cause;

template <typename Sink>
void Send(Sink& sink, std::string_view data, bool end, const http::Headers* trailers) {
  if (trailers == nullptr) return sink.SendBody(data, end);
  if (!data.empty()) sink.SendBody(data, /*end=*/false);
  sink.SendTrailers(*trailers);
}

// With the port that the client knows, which a load balancer may map to ours.
std::string_view AltSvcFor(http::Request& request) {
  const std::string_view port = http::PortOf(request.head.authority);
  if (port.empty()) return R"(h3=":443"; ma=86400)";
  return request.arena.Copy(absl::StrCat(R"(h3=":)", port, R"("; ma=86400)"));
}

}  // namespace

void Exchange::Start(WorkerContext& worker, Peer& peer, http::Stream& client,
                     http::Responder& responder, std::unique_ptr<http::Request> request, bool end) {
  auto* const exchange = new Exchange(worker, peer, client, responder, std::move(request), end);
  responder.SetReceiver(*exchange);
  exchange->Route();
}

Exchange::Exchange(WorkerContext& worker, Peer& peer, http::Stream& client,
                   http::Responder& responder, std::unique_ptr<http::Request> request, bool end)
    : worker_(worker),
      peer_(peer),
      client_(&client),
      responder_(&responder),
      request_(std::move(request)),
      route_(peer, *request_, &worker.filters.scheduler()),
      accounting_(worker),
      timer_(worker_.loop(), [this] { OnTimer(); }),
      client_ended_(end) {
  ++peer_.requests;
  if (peer_.linked()) peer_.Unlink();
}

// --- From the request's head to its call -------------------------------------------------------

void Exchange::Route() {
  if (const std::optional<Cause> refusal = route_.Normalize();
      refusal || request_->head.path == "*") {
    accounting_.StartTrace(/*listener=*/nullptr, *request_);
    // "*" asks about the server, and not about any resource.
    http::ResponseHead no_content{.status = 204};
    return refusal ? Fail(*refusal) : Reply(no_content);
  }
  const Lookup found = route_.LookUp(peer_.listen_socket->port(), worker_.identity_headers);
  accounting_.StartTrace(found.listener, *request_);
  if (found.listener != nullptr) {
    const routing::ListenerConfig& config = *found.listener->config;
    peer_.timeouts = config.timeouts;
    if (config.http3 && peer_.listen_socket->offers_http3()) alt_svc_ = AltSvcFor(*request_);
  }
  TranslateIfGrpcWeb(found);
  if (found.refusal) return Fail(*found.refusal);
  if (!found.deferred && !Enter(found)) return;
  if (!Admit()) return;
  worker_.overload.Add(*this);
  if (found.deferred) {
    DeferLookUp(*found.deferred);
    return chain_->request_lane().OnRequestHead(client_ended_);
  }

  const routing::Backend* const backend = route_.backend();
  if (route_.rule()->filters.empty() && (backend == nullptr || backend->filters.empty())) {
    ForwardRequestHead(client_ended_);
  } else if (BeginFilters()) {
    chain_->request_lane().OnRequestHead(client_ended_);
  }
}

bool Exchange::Enter(const Lookup& found) {
  const routing::Rule& rule = *found.match->rule;
  route_.Select(worker_.pins, *found.match, ChooseBackend(rule));
  // The last route is no longer pinned, and a listener's filters see the response even of a
  // refusal.
  if (chain_) chain_->set_tenant(rule.route->tenant());
  accounting_.OnRouted(found.listener->config->label, route_);
  idle_timeout_ = rule.idle_timeout;
  if (rule.failed) return Refuse(Cause::kFailedRule);

  deadline_ = accounting_.started() + rule.request_timeout;
  deadline_cause_ = Cause::kRequestTimeout;
  if (const auto timeout = GrpcTimeout(request_->head.headers);
      timeout && *timeout < rule.request_timeout && IsGrpc(request_->head)) {
    deadline_ = accounting_.started() + *timeout;
    deadline_cause_ = Cause::kGrpcDeadline;
  }
  NoteActivity();
  return true;
}

void Exchange::ForwardRequestHead(bool end) {
  request_ended_ = end;
  if (end) sent_ = worker_.loop().now();
  const std::string_view authority = request_->head.authority;
  if (const std::optional<LocalReply> reply = route_.ApplyActions()) return Reply(*reply);
  upstream::Cluster* cluster = route_.backend() ? route_.backend()->cluster.get() : nullptr;
  const filter::Chain::Choices* const chosen = chain_ ? chain_->choices() : nullptr;
  if (chosen != nullptr) {
    if (!Apply(*chosen)) return;
    if (chosen->cluster != nullptr) cluster = chosen->cluster.get();
  }
  if (cluster == nullptr) return Fail(Cause::kNoBackend);
  for (const routing::Actions* actions : route_.actions()) StartMirrors(*actions);

  upstream::Call& call =
      call_.emplace(worker_.upstream, *cluster, route_.rule()->settings(), *request_, response_);
  if (request_->head.authority.data() != authority.data()) call.KeepHost();
  if (chosen != nullptr && chosen->endpoints) call.Choose(*chosen->endpoints);
  call.UsePrivatePools(peer_.private_pools);
  call.LimitReads(client_->window());
  SteerCall(*cluster);
  call.Start(route_.client_address(), preferred_host_, end);
  if (!client_ended_) UpdateFlowControl();
}

void Exchange::StartMirrors(const routing::Actions& actions) {
  // A tunnel is a conversation, and a copy of one side means nothing.
  if (!request_->head.upgrade.empty()) return;
  for (const routing::Mirror& mirror : actions.mirrors) {
    if (worker_.upstream.Random() % mirror.denominator >= mirror.numerator) continue;
    std::optional<std::string_view> target;
    if (chain_ && !mirror.target_attribute.empty()) {
      target = chain_->Attribute(mirror.target_attribute);
    }
    Mirror::Handle started = Mirror::Start(worker_, route_, mirror, target, request_ended_);
    if (started && !mirror.omit_body) mirrors_.push_back(std::move(started));
  }
}

// --- From the client ---------------------------------------------------------------------------

void Exchange::OnBody(std::string_view data, bool end) {
  client_ended_ = end;
  accounting_.OnRequestBytes(data.size());
  NoteActivity();
  std::string decoded;
  if (has_text_body()) {
    if (!DecodeText(data, end, decoded)) return;
    data = decoded;
  }
  chain_ ? chain_->request_lane().OnBody(data, end) : ForwardRequestBody(data, end, nullptr);
}

size_t Exchange::OnBulk(io::Connection& from, uint64_t most) {
  const bool untouched = !chain_ && mirrors_.empty() && !grpc_web_;
  const size_t size = call_ && untouched ? call_->SpliceBody(from, most) : 0;
  if (size == 0) return 0;
  accounting_.OnRequestBytes(size);
  NoteActivity();
  if (call_->congested()) AwaitBackend();
  return size;
}

void Exchange::OnTrailers(const http::Headers& trailers) {
  client_ended_ = true;
  if (std::string none; has_text_body() && !DecodeText({}, /*end=*/true, none)) return;
  // Some servers merge trailers into the head, where these would pass for ours.
  http::Headers kept = trailers;
  RemoveForwardedHeaders(kept);
  RemoveIdentityHeaders(worker_.identity_headers, kept);
  chain_ ? chain_->request_lane().OnTrailers(kept) : ForwardRequestBody({}, /*end=*/true, &kept);
}

void Exchange::ForwardRequestBody(std::string_view data, bool end, const http::Headers* trailers) {
  request_ended_ = end;
  if (end) sent_ = worker_.loop().now();
  const auto send = [&](const http::Headers* last) {
    for (const Mirror::Handle& mirror : mirrors_) Send(*mirror, data, end, last);
    Send(*call_, data, end, last);
  };
  if (trailers == nullptr) {
    send(nullptr);
  } else {
    const http::Headers kept = WithoutEditedFields(*trailers);
    send(&kept);
  }
  if (end && response_ended_) return Finish();
  if (client_ended_) return;
  client_->LimitReads(call_->window());
  if (call_->congested()) AwaitBackend();
}

// Likewise, a trailer must not undo what the rule or a filter has set in the head, or removed.
http::Headers Exchange::WithoutEditedFields(const http::Headers& trailers) const {
  http::Headers kept = trailers;
  for (const routing::Actions* actions : route_.actions()) {
    for (const std::string& name : actions->request_headers.remove) kept.RemoveLookalikes(name);
  }
  if (chain_) {
    for (const http::Header& header : request_->head.headers) kept.RemoveLookalikes(header.name);
  }
  return kept;
}

void Exchange::OnDrained() {
  NoteActivity();
  UpdateFlowControl();
}

void Exchange::OnReset(Cause cause) {
  client_ = nullptr;
  accounting_.NoteCause(cause == Cause::kMalformedRequest ? http::Describe(cause).name
                                                          : http::kClientLeft);
  if (cause == Cause::kMalformedRequest && status_ == 0) {
    // The body broke its framing, and the codec answers that.
    status_ = http::Describe(cause).status;
    worker_.stats().CountCause(cause);
  }
  Finish();
}

// --- From the backend --------------------------------------------------------------------------

void Exchange::Response::OnHead(http::ResponseHead& head, bool end) {
  Exchange& self = exchange_;
  tunnel_ = head.status == 101;
  if (tunnel_) self.deadline_ = io::kNever;
  self.idle_timeout_ = self.route_.rule()->idle_timeout;
  self.NoteActivity();
  if (head.interim()) return self.responder_->SendHead(head, /*end=*/false);
  self.accounting_.OnBackendHead();
  if (const routing::Affinity* const affinity = self.route_.affinity()) {
    self.RenewToken(*affinity, head.headers);
  }
  if (!self.chain_) return self.ForwardResponseHead(head, end);
  self.chain_->response_lane().OnResponseHead(head, end);
  if (end) Release();
}

void Exchange::Response::OnBody(std::string_view data, bool end) {
  Exchange& self = exchange_;
  if (self.client_ == nullptr) return;
  if (!end) self.NoteActivity();
  if (!self.chain_) return self.ForwardResponseBody(data, end, nullptr);
  self.chain_->response_lane().OnBody(data, end);
  if (end) Release();
}

size_t Exchange::Response::OnBulk(io::Connection& from, uint64_t most) {
  Exchange& self = exchange_;
  const size_t size =
      self.client_ != nullptr && !self.chain_ ? self.client_->SpliceBody(from, most) : 0;
  if (size == 0) return 0;
  self.accounting_.OnResponseBytes(size);
  self.NoteActivity();
  if (self.client_->congested()) self.call_->Pause(true);
  return size;
}

void Exchange::Response::OnTrailers(const http::Headers& trailers) {
  if (exchange_.client_ == nullptr) return;
  if (!exchange_.chain_) return exchange_.ForwardResponseBody({}, /*end=*/true, &trailers);
  exchange_.chain_->response_lane().OnTrailers(trailers);
  Release();
}

void Exchange::Response::OnDrained() {
  exchange_.idle_timeout_ = exchange_.route_.rule()->idle_timeout;
  exchange_.NoteActivity();
  exchange_.UpdateFlowControl();
}

// A filter may still hold the response, but what becomes of its connection no longer matters.
void Exchange::Response::Release() {
  if (!tunnel_) exchange_.call_->Close();
}

// Every final head comes through here, our own too.
void Exchange::ForwardResponseHead(http::ResponseHead& head, bool end) {
  // To a client that asked for a tunnel with CONNECT, any 2xx would say that it has one.
  if (head.status / 100 == 2 && !request_->head.upgrade.empty() &&
      request_->head.version >= http::Version::kHttp2) {
    head.status = 502;
  }
  status_ = head.status;
  // A filter may have given it a status that has no body, or taken one away.
  if (head.status == 204) head.content_length = http::kUnknownLength;
  if (head.status == 204 || head.status == 304) {
    end = true;
  } else if (end && head.content_length > 0 && request_->head.method != "HEAD") {
    head.content_length = 0;
  }
  grpc_response_ =
      head.status == 200 && head.content_length == http::kUnknownLength && IsGrpc(request_->head);
  if (!alt_svc_.empty()) {
    head.headers.Remove("alt-svc");
    head.headers.Add("Alt-Svc", alt_svc_, http::Field::kOther);
  }
  route_.ApplyResponseActions(head.headers);
  responder_->SendHead(head, end);
  if (grpc_web_) grpc_response_ = grpc_web_->translates_response();
  if (end) EndResponse();
}

void Exchange::ForwardResponseBody(std::string_view data, bool end, const http::Headers* trailers) {
  accounting_.OnResponseBytes(data.size());
  Send(*client_, data, end, trailers);
  if (end) return EndResponse();
  if (!call_) return;
  call_->LimitReads(client_->window());
  if (client_->congested()) call_->Pause(true);
}

// Each side is held back while the other is congested, or while a filter has paused its message.
void Exchange::UpdateFlowControl() {
  if (client_ == nullptr) return;
  if (chain_) {
    chain_->UpdateStreams(call_ && call_->congested(), status_ != 0 && client_->congested());
  }
  const bool stalled = (chain_ && chain_->request_lane().paused()) || (call_ && call_->congested());
  // HTTP/2 counts what came during a pause as held until that ends, even after the last byte.
  if (!client_ended_ || !stalled) client_->Pause(stalled);
  if (call_) {
    call_->Pause((chain_ && chain_->response_lane().paused()) ||
                 (status_ != 0 && client_->congested()));
  }
}

// --- Endings -----------------------------------------------------------------------------------

void Exchange::Reply(http::ResponseHead& head, std::string_view body) {
  accounting_.NoteCause(http::kRouteReply);
  if (!body.empty()) {
    head.content_length = std::ssize(body);
    if (!head.headers.Has(http::Field::kContentType)) {
      head.headers.Add("Content-Type", "text/plain; charset=utf-8", http::Field::kContentType);
    }
  }
  if (!chain_) {
    ForwardResponseHead(head, body.empty());
    if (client_ != nullptr) ForwardResponseBody(body, /*end=*/true, nullptr);
    return;
  }
  mirrors_.clear();
  if (call_) call_->Close();
  deadline_ = io::kNever;
  NoteActivity();
  chain_->request_lane().Close();
  chain_->response_lane().Substitute(head, body);
}

void Exchange::Reply(const LocalReply& reply) {
  http::ResponseHead head{.status = reply.status};
  switch (reply.kind) {
    case LocalReply::Kind::kFailure:
      return Fail(reply.cause);
    case LocalReply::Kind::kBuiltin:
      return Reply(head, AnswerBuiltin(route_.rule()->builtin, worker_.vitals, head));
    case LocalReply::Kind::kPreflight:
      AddPreflightHeaders(*route_.preflight(), *request_, head.headers);
      return Reply(head);
    case LocalReply::Kind::kRedirect:
      head.headers.Add("Location", reply.location);
      [[fallthrough]];
    case LocalReply::Kind::kLastHop:
      head.content_length = 0;
      return Reply(head);
  }
}

bool Exchange::Refuse(Cause cause) {
  Fail(cause);
  return false;
}

void Exchange::FailWith(Cause cause, std::string_view grpc_message) {
  const http::CauseInfo info = route_.Describe(cause);
  accounting_.NoteCause(info.name);
  VLOG(1) << "a request from " << peer_.ip << " ended with " << info.name
          << (route_.rule() == nullptr ? "" : " on route " + route_.rule()->route->source);
  if (cause == Cause::kOverloaded && peer_.connection != nullptr) worker_.refused.PushBack(peer_);
  // In a tunnel, a reset is as ordinary a way to leave as any.
  if (status_ != 101 || cause != Cause::kReset) worker_.stats().CountCause(cause);
  if (status_ != 0) {
    if (grpc_response_) {
      http::Headers trailers;
      AddGrpcStatus(cause, grpc_message, trailers);
      client_->SendTrailers(trailers);
    }
    return Finish();
  }
  if (IsGrpc(request_->head)) {
    http::ResponseHead head{.status = 200};
    head.headers.Add("content-type", "application/grpc", http::Field::kContentType);
    AddGrpcStatus(cause, grpc_message, head.headers);
    return Reply(head);
  }
  // Whatever follows a malformed request cannot be trusted to be another.
  http::ResponseHead head{.status = info.status, .last = info.status == 400};
  if (cause == Cause::kOverloaded || cause == Cause::kOutOfResources) {
    head.headers.Add("Retry-After", "1");
  }
  Reply(head, info.text);
}

// A response ends the exchange, even with the request unfinished. A tunnel closes half by half.
void Exchange::EndResponse() {
  response_ended_ = true;
  if (status_ != 101 || request_ended_) Finish();
}

void Exchange::Finish() {
  --peer_.requests;
  Unlink();
  timer_.Cancel();
  mirrors_.clear();
  if (call_) call_->Close();
  accounting_.Finish(route_, status_, chain_ ? chain_->culprit() : "", call_ ? &*call_ : nullptr);
  if (chain_) chain_->Close();
  if (client_ != nullptr) std::exchange(client_, nullptr)->Close();
  worker_.loop().Dispose(this);
}

}  // namespace cuttle::exchange
