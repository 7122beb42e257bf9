#include "proxy/exchange/exchange.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "proxy/exchange/affinity.h"
#include "proxy/exchange/cors.h"
#include "proxy/exchange/edits.h"
#include "proxy/exchange/forwarded.h"
#include "proxy/exchange/grpc.h"
#include "proxy/exchange/steps.h"

namespace cuttle::exchange {
namespace {

using http::Cause;

template <typename Sink>
void Send(Sink& sink, std::string_view data, bool end, const http::Headers* trailers) {
  if (trailers == nullptr) return sink.SendBody(data, end);
  if (!data.empty()) sink.SendBody(data, /*end=*/false);
  sink.SendTrailers(*trailers);
}

}  // namespace

void Exchange::Start(Context& context, Peer& peer, http::Stream& client, http::Responder& responder,
                     std::unique_ptr<http::Request> request, bool end) {
  auto* const exchange = new Exchange(context, peer, client, responder, std::move(request), end);
  responder.SetReceiver(*exchange);
  if (exchange->Route()) exchange->Begin(end);
  exchange->FindSeries();
}

Exchange::Exchange(Context& context, Peer& peer, http::Stream& client, http::Responder& responder,
                   std::unique_ptr<http::Request> request, bool end)
    : context_(context),
      loop_(context.upstream.loop()),
      peer_(peer),
      client_(&client),
      responder_(responder),
      request_(std::move(request)),
      client_address_(peer.address),
      started_(loop_.now()),
      timer_(loop_, [this] { OnTimer(); }),
      client_ended_(end) {
  context_.upstream.stats().requests_in_flight.Add();
}

// --- From the client ---------------------------------------------------------------------------

void Exchange::OnBody(std::string_view data, bool end) {
  client_ended_ = end;
  request_bytes_ += std::ssize(data);
  NoteActivity();
  chain_ ? chain_->request_lane().OnBody(data, end) : ForwardRequestBody(data, end, nullptr);
}

size_t Exchange::OnBulk(io::Connection& from, uint64_t most) {
  const size_t size = call_ && !chain_ && mirrors_.empty() ? call_->SpliceBody(from, most) : 0;
  if (size == 0) return 0;
  request_bytes_ += static_cast<int64_t>(size);
  NoteActivity();
  if (call_->congested()) client_->Pause(true);
  return size;
}

void Exchange::OnTrailers(const http::Headers& trailers) {
  client_ended_ = true;
  // Some servers merge trailers into the head, where these would pass for ours.
  http::Headers kept = trailers;
  RemoveForwardedHeaders(kept);
  RemoveIdentityHeaders(context_.identity_headers, kept);
  chain_ ? chain_->request_lane().OnTrailers(kept) : ForwardRequestBody({}, /*end=*/true, &kept);
}

void Exchange::ForwardRequestBody(std::string_view data, bool end, const http::Headers* trailers) {
  request_ended_ = end;
  if (end) sent_ = loop_.now();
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
  if (!client_ended_ && call_->congested()) client_->Pause(true);
}

// Likewise, a trailer must not undo what the rule or a filter has set in the head, or removed.
http::Headers Exchange::WithoutEditedFields(const http::Headers& trailers) const {
  http::Headers kept = trailers;
  for (const routing::Actions* actions : actions_) {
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
  if (cause_.empty())
    cause_ = cause == Cause::kMalformedRequest ? http::Describe(cause).name : http::kClientLeft;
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
  tunnel_ = head.status == 101;
  if (tunnel_) self.deadline_ = io::kNever;
  self.NoteActivity();
  if (head.interim()) return self.responder_.SendHead(head, /*end=*/false);
  self.backend_wait_ = self.loop_.now() - self.started_;
  if (const auto& affinity = self.match_->rule->affinity;
      affinity && self.call_->host_id() != self.preferred_host_) {
    WriteAffinity(*affinity, self.call_->host_id(), self.peer_.tls != nullptr, self.request_->arena,
                  head.headers);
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
  self.response_bytes_ += static_cast<int64_t>(size);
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
  exchange_.NoteActivity();
  exchange_.UpdateFlowControl();
}

// A filter may still hold the response, but what becomes of its connection no longer matters.
void Exchange::Response::Release() {
  if (!tunnel_) exchange_.call_->Close();
}

// Every final head comes through here, our own too.
void Exchange::ForwardResponseHead(http::ResponseHead& head, bool end) {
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
  for (const routing::Actions* actions : actions_) {
    if (actions->cors) AddCorsHeaders(*actions->cors, origin_, request_->arena, head.headers);
    ApplyEdits(actions->response_headers, head.headers);
  }
  responder_.SendHead(head, end);
  if (end) EndResponse();
}

void Exchange::ForwardResponseBody(std::string_view data, bool end, const http::Headers* trailers) {
  response_bytes_ += std::ssize(data);
  Send(*client_, data, end, trailers);
  if (end) return EndResponse();
  if (call_ && client_->congested()) call_->Pause(true);
}

// Each side is held back while the other is congested, or while a filter has paused its message.
void Exchange::UpdateFlowControl() {
  if (client_ == nullptr) return;
  if (!client_ended_) {
    client_->Pause((chain_ && chain_->request_lane().paused()) || (call_ && call_->congested()));
  }
  if (call_) {
    call_->Pause((chain_ && chain_->response_lane().paused()) ||
                 (status_ != 0 && client_->congested()));
  }
}

// --- Endings -----------------------------------------------------------------------------------

void Exchange::Reply(http::ResponseHead& head, std::string_view body) {
  if (cause_.empty()) cause_ = http::kRouteReply;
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

bool Exchange::Refuse(Cause cause) {
  Fail(cause);
  return false;
}

void Exchange::Fail(Cause cause) {
  const http::CauseInfo info = DescribeFailure(cause, match_ ? match_->rule->route : nullptr);
  if (cause_.empty()) cause_ = info.name;
  VLOG(1) << "a request from " << peer_.ip << " ended with " << info.name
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
  if (IsGrpc(request_->head)) {
    http::ResponseHead head{.status = 200};
    head.headers.Add("content-type", "application/grpc", http::Field::kContentType);
    AddGrpcStatus(cause, head.headers);
    return Reply(head);
  }
  // Whatever follows a malformed request cannot be trusted to be another.
  http::ResponseHead head{.status = info.status, .last = info.status == 400};
  Reply(head, info.text);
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
  Account();
  if (chain_) chain_->Close();
  if (client_ != nullptr) std::exchange(client_, nullptr)->Close();
  loop_.Dispose(this);
}

std::string_view Exchange::ClientIp() {
  if (client_address_ == peer_.address) return peer_.ip;
  if (client_ip_.empty()) client_ip_ = request_->arena.Copy(client_address_.IpToString());
  return client_ip_;
}

void Exchange::NoteActivity() {
  timer_.Set(std::min(deadline_, loop_.now() + match_->rule->idle_timeout));
}

void Exchange::OnTimer() {
  const Cause cause = loop_.now() >= deadline_ ? deadline_cause_ : Cause::kIdleTimeout;
  // A client must not be able to eject endpoints or open a breaker by being impatient.
  const bool ours = cause != Cause::kGrpcDeadline;
  if (call_ && (ours || loop_.now() - started_ >= std::chrono::seconds(1))) call_->BlameEndpoint();
  // Nor by being slow itself, and leaving the backend little of the time.
  if (call_ && ours && loop_.now() - sent_ >= sent_ - started_) call_->BlameCluster();
  Fail(cause);
}

}  // namespace cuttle::exchange
