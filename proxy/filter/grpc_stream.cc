#include "proxy/filter/grpc_stream.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/grpc_frame.h"

namespace cuttle::filter {
namespace {

constexpr int kDeadlineExceeded = 4;
constexpr int kResourceExhausted = 8;
constexpr int kInternal = 13;
constexpr int kUnavailable = 14;

}  // namespace

GrpcStream::GrpcStream(upstream::Context& upstream, upstream::Directory& directory, Key key,
                       CalloutRequest callout, Events events)
    : key(key),
      upstream_(upstream),
      directory_(directory),
      callout_(std::move(callout)),
      events_(std::move(events)),
      timer_(upstream.loop(), [this] { Finish(kDeadlineExceeded, "it timed out"); }) {
  upstream.loop().Defer(*this);
  UpdateTimer();
}

void GrpcStream::Run() {
  std::shared_ptr<upstream::Cluster> cluster = callout_.cluster;
  if (cluster == nullptr) cluster = directory_.Find(callout_.target, *this);
  if (cluster != nullptr) OnFound(std::move(cluster));
}

void GrpcStream::OnFound(std::shared_ptr<upstream::Cluster> cluster) {
  callout_.cluster = std::move(cluster);
  http::ResponseReceiver& receiver = *this;
  call_.emplace(upstream_, *callout_.cluster, v1::Rule::default_instance(), *callout_.request,
                receiver);
  call_->Start({}, /*preferred=*/0, /*end=*/false);
  if (stopped_) return;
  if (!unsent_.empty() || send_closed_) call_->SendBody(unsent_, send_closed_);
  std::string().swap(unsent_);
  memory_.Set(0);
  if (!congested()) OnDrained();
}

// --- To the server -----------------------------------------------------------------------------

bool GrpcStream::Send(std::string_view message) {
  if (send_closed_) return false;
  Write(GrpcPrefix(message.size()), /*end=*/false);
  Write(message, /*end=*/false);
  UpdateTimer();
  return true;
}

void GrpcStream::CloseSend() {
  if (!std::exchange(send_closed_, true)) Write({}, /*end=*/true);
}

void GrpcStream::Write(std::string_view data, bool end) {
  if (call_) return call_->SendBody(data, end);
  unsent_ += data;
  memory_.Set(unsent_.capacity());
}

void GrpcStream::OnDrained() {
  stall_deadline_ = io::kNever;
  UpdateTimer();
  events_.on_drained();
}

// --- From the server ---------------------------------------------------------------------------

void GrpcStream::OnHead(http::ResponseHead& head, bool end) {
  if (head.interim()) return;
  if (head.status != 200) return Finish(kUnavailable, absl::StrCat("it answered ", head.status));
  if (!head.headers.Get(http::Field::kContentType).value_or("").starts_with("application/grpc")) {
    return Finish(kInternal, "its answer is not gRPC");
  }
  if (end) OnTrailers(head.headers);
}

void GrpcStream::OnBody(std::string_view data, bool end) {
  if (stopped_) return;
  if (partial_.empty()) {
    partial_ = data.substr(DeliverMessages(data));
  } else {
    partial_ += data;
    partial_.erase(0, DeliverMessages(partial_));
  }
  // A string keeps its room, and a stream may then be quiet for hours.
  if (partial_.empty()) partial_.shrink_to_fit();
  memory_.Set(partial_.capacity());
  if (end) OnTrailers({});
}

size_t GrpcStream::DeliverMessages(std::string_view data) {
  size_t used = 0;
  while (!stopped_ && data.size() - used >= kGrpcPrefixBytes) {
    const std::string_view rest = data.substr(used);
    const size_t size = GrpcMessageSize(rest);
    if (rest[0] != 0) {
      Finish(kInternal, "it sent a compressed message");
    } else if (size > callout_.max_body_bytes) {
      Finish(kResourceExhausted, "its message is too long");
    } else if (rest.size() - kGrpcPrefixBytes < size) {
      break;
    } else {
      events_.on_message(rest.substr(kGrpcPrefixBytes, size));
      used += kGrpcPrefixBytes + size;
    }
  }
  return used;
}

void GrpcStream::OnTrailers(const http::Headers& trailers) {
  if (stopped_) return;
  int status = 0;
  if (!absl::SimpleAtoi(trailers.Get("grpc-status").value_or(""), &status)) {
    return Finish(kInternal, "its answer has no gRPC status");
  }
  if (status != 0) return Finish(status, absl::StrCat("it answered gRPC status ", status));
  partial_.empty() ? Finish(0, {}) : Finish(kInternal, "its last message is cut short");
}

void GrpcStream::OnReset(http::Cause cause) { Finish(kUnavailable, CalloutError(cause)); }

void GrpcStream::HoldBack(bool held_back) {
  if (!call_ || std::exchange(held_back_, held_back) == held_back) return;
  call_->Pause(held_back);
  stall_deadline_ = io::kNever;
  SetDeadline(delay_);
}

// --- Endings -----------------------------------------------------------------------------------

void GrpcStream::SetDeadline(io::Duration delay) {
  delay_ = delay;
  deadline_ = delay == io::Duration::zero() ? io::kNever : upstream_.loop().now() + delay;
  UpdateTimer();
}

void GrpcStream::UpdateTimer() {
  if (congested()) {
    stall_deadline_ = std::min(stall_deadline_, upstream_.loop().now() + callout_.timeout);
  }
  const io::Time due = std::min(deadline_, stall_deadline_);
  held_back_ || due == io::kNever ? timer_.Cancel() : timer_.Set(due);
}

void GrpcStream::Finish(int status, std::string_view error) {
  Stop();
  events_.on_end(status, error);
}

void GrpcStream::Stop() {
  stopped_ = true;
  Linked<GrpcStream>::Unlink();
  Task::Unlink();
  Waiter::Unlink();
  timer_.Cancel();
  if (call_) call_->Close();
  upstream_.loop().Dispose(this);
}

size_t GrpcStream::held() const {
  return memory_.bytes() + callout_.request->arena.held() + (call_ ? call_->held() : 0);
}

}  // namespace cuttle::filter
