#include "proxy/upstream/lease.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace cuttle::upstream {
namespace {

// Stands in for the latency of peers that have never answered, when a client gives up.
constexpr io::Duration kLongWait = std::chrono::seconds(1);

// The HTTP status that says as much about the endpoint.
int HttpStatusOf(std::string_view grpc_status) {
  if (grpc_status == "0") return 200;
  const bool internal = grpc_status == "13";
  const bool unavailable = grpc_status == "14";
  return internal || unavailable ? 500 : 400;
}

}  // namespace

Lease::Lease(std::shared_ptr<Balancer> balancer, uint32_t index, const io::Address& client)
    : balancer_(std::move(balancer)),
      pool_(balancer_->PoolOf(index)),
      index_(index),
      client_(client) {
  ++pool_.load;
  ++pool_.waiting;
  ++balancer_->leases_;
  // If another worker has taken the last place since the pick, this request goes uncounted.
  if (host().breaker) std::ignore = permit_.Acquire(host().breaker, now());
}

Lease::~Lease() {
  if (state_ == State::kAwaitingGrpcStatus) Judge(200);
  if (state_ == State::kWaiting) {
    // The client has given up. The answer would have taken at least this long.
    StopWaiting();
    const io::Duration peers = balancer_->LatencyOfPeers(index_);
    const bool known = peers != io::Duration::zero();
    if (latency_ > (known ? 4 * peers : kLongWait)) NoteError(/*may_eject=*/false);
  }
  --pool_.load;
  --balancer_->leases_;
}

void Lease::StopWaiting() {
  if (std::exchange(state_, State::kJudged) != State::kWaiting) return;
  --pool_.waiting;
  if (sent_ != io::kNever) latency_ = now() - sent_;
}

void Lease::Answered(const http::ResponseHead& head, bool end) {
  if (host().breaker) permit_.Report(head.status < 500, now());
  StopWaiting();
  if (!settings().http2() || head.status != 200 ||
      !head.headers.Get(http::Field::kContentType).value_or("").starts_with("application/grpc")) {
    return Judge(head.status);
  }
  state_ = State::kAwaitingGrpcStatus;
  if (end) Ended(head.headers);
}

void Lease::Ended(const http::Headers& trailers) {
  if (state_ != State::kAwaitingGrpcStatus) return;
  state_ = State::kJudged;
  Judge(HttpStatusOf(trailers.Get("grpc-status").value_or("0")));
}

void Lease::Connected() {
  if (host().breaker) permit_.Report(true, now());
  host().stats->NoteConnected();
}

void Lease::Answered() {
  if (state_ != State::kWaiting) return;
  StopWaiting();
  Judge(200);
}

void Lease::HungUp() {
  if (state_ != State::kWaiting) return;
  StopWaiting();
  NoteError(/*may_eject=*/false);
}

void Lease::Unreachable() {
  permit_.Report(false, now());
  StopWaiting();
  if (host().stats->NoteUnreachable(settings().cluster.ejection(), now()))
    balancer_->context_.stats().ejections.Add();
}

void Lease::Failed() {
  permit_.Report(false, now());
  StopWaiting();
  NoteError(/*may_eject=*/true);
}

void Lease::Judge(int status) {
  if (status >= 500) return NoteError(settings().cluster.ejection().server_errors());
  // Refusing is quicker than serving, and must not make the peers look slow.
  if (status < 400 && balancer_->hosts_.size() > 1) {
    host().stats->NoteLatency(latency_);
    if (IsSlow()) return NoteError(/*may_eject=*/false);
  }
  host().stats->NoteSuccess();
  balancer_->set_.NoteSuccess();
}

// Both this answer and the endpoint's average must be, since some requests are slow anywhere.
bool Lease::IsSlow() const {
  const io::Duration excess =
      std::min(latency_, host().stats->latency()) - HostStats::kLeastLatency;
  if (excess <= 2 * HostStats::kLeastLatency) return false;
  const io::Duration peers = balancer_->LatencyOfPeers(index_);
  return peers != io::Duration::zero() && excess > 2 * peers;
}

void Lease::NoteError(bool may_eject) {
  const HostSet& set = balancer_->set_;
  if (set.hosts().size() == 1 || !set.NoteError(index_, client_)) return;
  const v1::Ejection& ejection = settings().cluster.ejection();
  if (host().stats->NoteError(client_, may_eject ? &ejection : nullptr, now()) &&
      set.MayEject(now(), client_)) {
    host().stats->Eject(ejection, now());
    balancer_->context_.stats().ejections.Add();
  }
}

}  // namespace cuttle::upstream
