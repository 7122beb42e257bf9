#include "proxy/upstream/call.h"

#include <algorithm>
#include <utility>

#include "common/defaults.h"

namespace cuttle::upstream {
namespace {

using http::Cause;

constexpr size_t kMaxHeldBody = size_t{64} << 10;
// A backend that retires a connection refuses the streams that crossed its GOAWAY, each of which
// may have sent a whole window by then. The second limit is on a worker's sum of what passes the
// usual.
constexpr size_t kMaxRefusableBody = size_t{1} << 20;
constexpr size_t kMaxReplaySurplus = size_t{16} << 20;

size_t SurplusOf(size_t held) { return held - std::min(held, kMaxHeldBody); }

// HTTP/2 has no flow control for them.
constexpr int kMaxInterimHeads = 32;

// RFC 9110, section 9.2.2.
bool IsIdempotent(std::string_view method) {
  return method == "GET" || method == "HEAD" || method == "OPTIONS" || method == "PUT" ||
         method == "DELETE" || method == "TRACE";
}

// RFC 9110, section 7.8. Any other protocol might be one that the codec keeps from being offered.
bool AllWereOffered(std::string_view protocols, std::string_view offered) {
  while (!protocols.empty()) {
    const std::string_view protocol = http::NextItem(protocols);
    bool found = protocol.empty();
    for (std::string_view rest = offered; !found && !rest.empty();) {
      found = http::EqualsIgnoringCase(http::NextItem(rest), protocol);
    }
    if (!found) return false;
  }
  return true;
}

bool MaybeActedOn(Cause cause) {
  return cause != Cause::kUnreachable && cause != Cause::kConnectTimeout &&
         cause != Cause::kRefused && cause != Cause::kOutOfResources;
}

}  // namespace

Call::Call(Context& context, Cluster& cluster, const v1::Rule& rule, http::Request& request,
           http::ResponseReceiver& receiver)
    : context_(context),
      cluster_(cluster),
      rule_(rule),
      request_(request),
      receiver_(receiver),
      timer_(context.loop(), [this] { OnTimer(); }) {}

void Call::Start(const io::Address& client, uint64_t preferred, bool end) {
  client_ = client;
  preferred_ = preferred;
  has_body_ = !end;
  started_ = context_.loop().now();
  const Balancer* const balancer = cluster_.BalancerFor(context_).get();
  if (balancer == nullptr) return Fail(Cause::kNoBackend);
  if (!permit_.Acquire(balancer->settings().breaker, context_.loop().now())) {
    return Fail(Cause::kBreakerOpen);
  }
  if (RetryBudget* const budget = balancer->settings().retry_budget.get()) {
    budget->CountRequest(context_.loop().now());
  }
  replayable_ = !rule_.retry().disabled();
  if (!Attempt(Hosts::kUntriedOnly, Pool::Reuse::kAny)) {
    Fail(balancer->AnyBreakerOpen() ? Cause::kBreakerOpen : Cause::kNoEndpoint);
  }
}

// --- Attempts ----------------------------------------------------------------------------------

bool Call::Attempt(Hosts hosts, Pool::Reuse reuse) {
  // Asked anew each time: the endpoint that failed may since have been replaced.
  const std::shared_ptr<Balancer>& balancer = cluster_.BalancerFor(context_);
  if (balancer == nullptr || context_.stopped()) return false;
  Balancer::Query query{
      client_,    &request_.head, preferred_, tried_, request_.before_withholding.get(),
      shortlist_, variable_hash_};
  // A login takes several requests, and holds only on its connection.
  if (!private_pools_->empty()) {
    if (const uint64_t host = private_pools_->FindHost(client_, *balancer)) query.preferred = host;
  }
  std::optional<uint32_t> index = balancer->Pick(query);
  if (!index && hosts == Hosts::kUntriedFirst) {
    query.tried = {};
    index = balancer->Pick(query);
  }
  if (!index) return false;

  const Lease& lease = lease_.emplace(balancer, *index, client_);
  const Settings& settings = lease.settings();
  host_id_ = lease.host().id;
  endpoint_ = lease.host().address;
  std::shared_ptr<Pool> http1;
  // Only HTTP/1.1 can switch protocols, and servers of HTTP/2 speak it too.
  if (settings.http2() && !request_.head.upgrade.empty()) {
    http1 = context_.PoolFor(lease.host().address, /*http2=*/false, settings.tls);
  }
  if (!lease.host().authority.empty() && !keep_host_) {
    request_.head.authority = request_.arena.Copy(lease.host().authority);
  }
  Pool& pool = private_pools_->Choose(client_, host_id_, http1 ? *http1 : lease.pool(),
                                      AuthenticatesConnection(request_.head.headers));
  stream_ = &pool.Open(request_.head, !has_body_, *this, settings, reuse);
  stream_->LimitReads(read_limit_);
  connected_ = !stream_->congested();
  interim_heads_ = 0;
  if (const auto timeout = io::DurationOr(rule_.timeouts().attempt(), io::kForever);
      timeout != io::kForever) {
    timer_.Set(attempt_deadline_ = context_.loop().now() + timeout);
  }
  if (ended_ || !has_body_ || !request_.head.upgrade.empty()) AwaitHead();
  if (++attempts_ > 1) Replay();
  return true;
}

void Call::AwaitHead() {
  if (lease_) lease_->Sent();
  const auto timeout = io::DurationOr(rule_.timeouts().response_head(), io::kForever);
  if (timeout == io::kForever || stream_ == nullptr || answered_ || holding_) return;
  timer_.Set(std::min(attempt_deadline_, context_.loop().now() + timeout));
}

bool Call::AwaitsHeadAtMost(io::Duration limit) const {
  const bool sent = ended_ || !has_body_ || !request_.head.upgrade.empty();
  return sent && !answered_ && !holding_ && timer_.pending() &&
         io::DurationOr(rule_.timeouts().response_head(), io::kForever) <= limit;
}

void Call::Replay() {
  context_.stats().retries.Add();
  stream_->Pause(paused_);
  if (!has_body_) return;
  stream_->SendBody(body_.view(), ended_ && !trailers_);
  if (trailers_) stream_->SendTrailers(*trailers_);
  if (!stream_->congested()) receiver_.OnDrained();
}

void Call::EndAttempt() {
  if (stream_ != nullptr) std::exchange(stream_, nullptr)->Close();
  lease_.reset();
  holding_ = false;
  timer_.Cancel();
  if (budget_) std::exchange(budget_, nullptr)->ReturnRetry();
}

void Call::OnReset(Cause cause) {
  stream_ = nullptr;
  if (receiver_.TimeOutIfDue()) return;
  // A refusal is how a healthy backend retires a connection.
  if (lease_ && cause != Cause::kRefused && cause != Cause::kOutOfResources) {
    const bool never_connected = cause == Cause::kAttemptTimeout && !connected_;
    MaybeActedOn(cause) && !never_connected ? lease_->Failed() : lease_->Unreachable();
  }
  EndAttempt();
  if (replayable_ && MayRepeatAfter(cause)) {
    if (cause != Cause::kOutOfResources) tried_.push_back(host_id_);
    if (RepeatAtOnce(cause) || RetryLater(MaybeActedOn(cause))) return;
  }
  Fail(cause);
}

bool Call::MayRepeatAfter(Cause cause) const {
  // Neither is a failure of the backend.
  if (cause == Cause::kRefused || cause == Cause::kOutOfResources) return true;
  const v1::Retry& retry = rule_.retry();
  const bool timeout = cause == Cause::kConnectTimeout || cause == Cause::kAttemptTimeout;
  return !(timeout ? retry.skip_timeouts() : retry.skip_errors()) && HasTimeToRetry();
}

bool Call::HasTimeToRetry() const {
  return context_.loop().now() - started_ < io::DurationOr(rule_.retry().within(), io::kForever);
}

bool Call::RepeatAtOnce(Cause cause) {
  if (cause == Cause::kReset) {
    return interim_heads_ == 0 && IsIdempotent(request_.head.method) &&
           !std::exchange(repeated_after_reset_, true) &&
           Attempt(Hosts::kUntriedFirst, Pool::Reuse::kHttp2Only);
  }
  if (MaybeActedOn(cause) || failovers_ == kMaxFailovers) return false;
  ++failovers_;
  if (cause == Cause::kRefused) {
    // A backend that retires its connections quickly still serves the first stream of each.
    return Attempt(Hosts::kUntriedFirst,
                   failovers_ == kMaxFailovers ? Pool::Reuse::kNone : Pool::Reuse::kHttp2Only);
  }
  if (cause == Cause::kOutOfResources && !context_.FreeDescriptor()) return false;
  return Attempt(Hosts::kUntriedOnly, Pool::Reuse::kAny);
}

// A request that cannot be repeated loses nothing by waiting.
void Call::OnSilence() {
  if (!replayable_ || interim_heads_ > 0 || repeated_after_reset_ ||
      !IsIdempotent(request_.head.method) || !MayRepeatAfter(Cause::kReset)) {
    return;
  }
  std::exchange(stream_, nullptr)->Close();
  OnReset(Cause::kReset);
}

bool Call::IsRetriedAnswer(const http::ResponseHead& head, bool end) const {
  const v1::Retry& retry = rule_.retry();
  return std::ranges::count(retry.statuses(), static_cast<uint32_t>(head.status)) > 0 ||
         (retry.rejections() && end && head.headers.Get("grpc-status") == "14");
}

bool Call::RetryLater(bool maybe_acted_on) {
  if (retries_ >= rule_.retry().attempts() || !HasTimeToRetry() ||
      (maybe_acted_on && !rule_.retry().any_method() && !IsIdempotent(request_.head.method))) {
    return false;
  }
  const std::shared_ptr<Balancer>& balancer = cluster_.BalancerFor(context_);
  if (balancer == nullptr) return false;
  RetryBudget* const configured = balancer->settings().retry_budget.get();
  if (configured != nullptr && !configured->TakeRetry(context_.loop().now())) {
    Fail(Cause::kRetryBudget);
    return true;
  }
  if (configured == nullptr && !balancer->TakeRetry()) return false;
  EndAttempt();
  if (configured == nullptr) budget_ = balancer;

  const io::Duration backoff = io::DurationOr(rule_.retry().backoff(), defaults::kRetryBackoff);
  const io::Duration least = std::min<io::Duration>(backoff, std::chrono::days(1));
  const io::Duration most = least * std::min(2 << std::min<uint32_t>(retries_++, 3), 10);
  timer_.SetIn((most / 2) + io::Duration(context_.Random() % ((most / 2).count() + 1)));
  return true;
}

void Call::OnTimer() {
  if (stream_ != nullptr) {
    std::exchange(stream_, nullptr)->Close();
    OnReset(Cause::kAttemptTimeout);
  } else if (!Attempt(Hosts::kUntriedFirst, Pool::Reuse::kAny)) {
    Fail(Cause::kNoEndpoint);
  }
}

void Call::Fail(Cause cause) {
  if (!answered_ && cause != Cause::kOutOfResources) permit_.Report(false, context_.loop().now());
  Close();
  receiver_.OnReset(cause);
}

void Call::BlameEndpoint() {
  if (lease_ && !connected_) lease_->Unreachable();
}

void Call::BlameCluster() {
  if (!answered_ && (ended_ || !has_body_)) permit_.Report(false, context_.loop().now());
}

void Call::Close() {
  EndAttempt();
  Forget();
  permit_.Release();
  if (!own_pools_.empty()) own_pools_.Close();
}

// --- The request -------------------------------------------------------------------------------

void Call::SendBody(std::string_view data, bool end) {
  ended_ = end;
  // Until a connection stands everything is held. The sender is paused meanwhile, which bounds it.
  if (stream_ != nullptr && connected_ && !MayHold(data.size())) Forget();
  if (replayable_) Hold(data);
  if (stream_ != nullptr) stream_->SendBody(data, end);
  if (end) AwaitHead();
}

size_t Call::SpliceBody(io::Connection& from, uint64_t most) {
  // A body that can still be held for another attempt must be seen.
  const size_t room = kMaxHeldBody - std::min(body_.size(), kMaxHeldBody);
  if (stream_ == nullptr || (replayable_ && most <= room)) return 0;
  const size_t size = stream_->SpliceBody(from, most);
  if (size > 0) Forget();
  return size;
}

void Call::SendTrailers(const http::Headers& trailers) {
  ended_ = true;
  if (replayable_) {
    trailers_ = std::make_unique<http::Headers>();
    trailers_->AddCopies(trailers, request_.arena);
  }
  if (stream_ != nullptr) stream_->SendTrailers(trailers);
  AwaitHead();
}

void Call::OnDrained() {
  connected_ = true;
  // A new connection's handshake is no part of the endpoint's latency.
  if (lease_ && (ended_ || !has_body_)) lease_->Sent();
  receiver_.OnDrained();
}

bool Call::MayHold(size_t more) const {
  const size_t size = body_.size() + more;
  return more == 0 || size <= kMaxHeldBody ||
         (size <= kMaxRefusableBody && stream_->refusable() && !io::MemoryIsShort() &&
          context_.replay_surplus + more <= kMaxReplaySurplus);
}

void Call::Hold(std::string_view data) {
  context_.replay_surplus += SurplusOf(body_.size() + data.size()) - SurplusOf(body_.size());
  body_.Append(data);
}

void Call::Forget() {
  replayable_ = false;
  context_.replay_surplus -= SurplusOf(body_.size());
  body_.Clear();
}

// --- The response ------------------------------------------------------------------------------

void Call::OnHead(http::ResponseHead& head, bool end) {
  if (head.interim()) {
    if (++interim_heads_ > kMaxInterimHeads) return Fail(Cause::kMalformedResponse);
    return receiver_.OnHead(head, end);
  }
  if (head.status == 101 && !AllWereOffered(head.upgrade, request_.head.upgrade)) {
    return Fail(Cause::kMalformedResponse);
  }
  if (lease_) lease_->Answered(head, end);
  timer_.Set(attempt_deadline_);
  if (replayable_ && IsRetriedAnswer(head, end) &&
      RetryLater(/*maybe_acted_on=*/!rule_.retry().rejections())) {
    tried_.push_back(host_id_);
    return;
  }
  if (end || head.body_at_hand || !replayable_ || head.content_length <= 0 ||
      head.content_length > HeldResponse::kMaxLength || !IsIdempotent(request_.head.method)) {
    return Answer(head, end);
  }
  holding_ = true;
  held_ = std::make_unique<HeldResponse>(context_.loop(), head, [this] { ReleaseHeld(); });
}

void Call::OnBody(std::string_view data, bool end) {
  if (holding_ && !end) return held_->body.Append(data);
  ReleaseHeld();
  receiver_.OnBody(data, end);
}

void Call::OnTrailers(const http::Headers& trailers) {
  if (lease_) lease_->Ended(trailers);
  ReleaseHeld();
  receiver_.OnTrailers(trailers);
}

void Call::ReleaseHeld() {
  if (!std::exchange(holding_, false)) return;
  Answer(held_->head, /*end=*/false);
  if (!held_->body.empty()) receiver_.OnBody(held_->body.view(), /*end=*/false);
  held_->body.Clear();
}

void Call::Answer(http::ResponseHead& head, bool end) {
  answered_ = true;
  Forget();
  permit_.Report(head.status < 500, context_.loop().now());
  if (budget_) std::exchange(budget_, nullptr)->ReturnRetry();
  if (head.status == 101) timer_.Cancel();
  receiver_.OnHead(head, end);
}

void Call::Pause(bool paused) {
  paused_ = paused;
  if (stream_ != nullptr) stream_->Pause(paused);
}

void Call::LimitReads(size_t size) {
  read_limit_ = size;
  if (stream_ != nullptr) stream_->LimitReads(size);
}

size_t Call::held() const {
  return body_.capacity() + (held_ ? held_->body.capacity() : 0) + (stream_ ? stream_->held() : 0);
}

}  // namespace cuttle::upstream
