#include "proxy/filter/callouts.h"

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "proxy/filter/held_memory.h"
#include "proxy/filter/text.h"
#include "proxy/upstream/call.h"

namespace cuttle::filter {

class Callouts::Callout final : public io::Linked<Callout>,
                                public io::Disposable,
                                private io::Task,
                                private upstream::Directory::Waiter,
                                private http::ResponseReceiver {
 public:
  Callout(Callouts& callouts, Key key, CalloutRequest callout, Done done)
      : key(key),
        callouts_(callouts),
        callout_(std::move(callout)),
        done_(std::move(done)),
        timer_(callouts.upstream_.loop(), [this] { Finish("it timed out"); }) {
    memory_.Set(callout_.body.capacity());
    timer_.SetIn(callout_.timeout);
    callouts.upstream_.loop().Defer(*this);
  }

  void Stop() {
    stopped_ = true;
    Linked<Callout>::Unlink();
    Task::Unlink();
    Waiter::Unlink();
    timer_.Cancel();
    if (call_) call_->Close();
    callouts_.upstream_.loop().Dispose(this);
  }

  [[nodiscard]] size_t held() const {
    return memory_.bytes() + callout_.request->arena.held() + (call_ ? call_->held() : 0);
  }

  const Key key;

 private:
  void Run() override {
    std::shared_ptr<upstream::Cluster> cluster = callout_.cluster;
    if (cluster == nullptr) cluster = callouts_.directory_.Find(callout_.target, *this);
    if (cluster != nullptr) OnFound(std::move(cluster));
  }

  void OnFound(std::shared_ptr<upstream::Cluster> cluster) override {
    callout_.cluster = std::move(cluster);
    http::ResponseReceiver& receiver = *this;
    call_.emplace(callouts_.upstream_, *callout_.cluster, v1::Rule::default_instance(),
                  *callout_.request, receiver);
    call_->Start({}, /*preferred=*/0, callout_.body.empty());
    if (!stopped_ && !callout_.body.empty()) call_->SendBody(callout_.body, /*end=*/true);
  }

  void OnHead(http::ResponseHead& head, bool end) override {
    if (head.interim()) return;
    status_ = head.status;
    Keep(head.headers);
    if (end) Finish({});
  }

  void OnBody(std::string_view data, bool end) override {
    if (stopped_) return;
    if (body_.size() + data.size() > callout_.max_body_bytes)
      return Finish("the answer is too long");
    body_ += data;
    memory_.Set(callout_.body.capacity() + body_.capacity());
    if (end) Finish({});
  }

  void OnTrailers(const http::Headers& trailers) override {
    if (stopped_) return;
    Keep(trailers);
    Finish({});
  }

  void OnDrained() override {}

  void OnReset(http::Cause cause) override { Finish(CalloutError(cause)); }

  void Keep(const http::Headers& headers) {
    http::Arena& arena = callout_.request->arena;
    for (const auto& [name, value, field, sensitive] : headers) {
      if (!http::IsPerHop(field))
        headers_.push_back({ToC(arena.Copy(name)), ToC(arena.Copy(value))});
    }
  }

  void Finish(std::string_view error) {
    Stop();
    cuttle_call_result result = {
        .size = sizeof result, .error = ToC(error), .body = CUTTLE_STR("")};
    if (error.empty()) {
      result = {sizeof result,   status_,         {},
                headers_.data(), headers_.size(), ToC(std::string_view(body_))};
    }
    done_(result);
  }

  Callouts& callouts_;
  CalloutRequest callout_;
  Done done_;
  std::optional<upstream::Call> call_;
  io::Timer timer_;
  bool stopped_ = false;
  int status_ = 0;
  std::vector<cuttle_header> headers_;
  std::string body_;
  HeldMemory memory_;
};

struct Callouts::TaggedTimer final : io::Linked<TaggedTimer>, io::Disposable {
  TaggedTimer(io::EventLoop& loop, Key key, absl::AnyInvocable<void()> done)
      : loop(loop), key(key), timer(loop, [this, done = std::move(done)]() mutable {
          Stop();
          done();
        }) {}

  void Stop() {
    Unlink();
    timer.Cancel();
    loop.Dispose(this);
  }

  io::EventLoop& loop;
  const Key key;
  io::Timer timer;
};

int Callouts::calls() {
  int count = 0;
  calls_.ForEach([&](const Callout&) { ++count; });
  streams_.ForEach([&](const GrpcStream&) { ++count; });
  return count;
}

size_t Callouts::held() {
  size_t bytes = 0;
  calls_.ForEach([&](const Callout& callout) { bytes += callout.held(); });
  streams_.ForEach([&](const GrpcStream& stream) { bytes += stream.held(); });
  return bytes;
}

void Callouts::Call(Key key, CalloutRequest callout, Done done) {
  calls_.PushBack(*new Callout(*this, key, std::move(callout), std::move(done)));
}

void Callouts::Open(Key key, CalloutRequest callout, GrpcStream::Events events) {
  streams_.PushBack(
      *new GrpcStream(upstream_, directory_, key, std::move(callout), std::move(events)));
}

GrpcStream* Callouts::FindStream(Key key) {
  GrpcStream* found = nullptr;
  streams_.ForEach([&](GrpcStream& stream) {
    if (stream.key == key) found = &stream;
  });
  return found;
}

void Callouts::ForEachStreamOf(const void* owner, absl::FunctionRef<void(GrpcStream&)> visit) {
  streams_.ForEach([&](GrpcStream& stream) {
    if (stream.key.first == owner) visit(stream);
  });
}

void Callouts::SetTimer(Key key, io::Duration delay, absl::AnyInvocable<void()> done) {
  timers_.ForEach([&](TaggedTimer& tagged) {
    if (tagged.key == key) tagged.Stop();
  });
  auto* const tagged = new TaggedTimer(upstream_.loop(), key, std::move(done));
  timers_.PushBack(*tagged);
  tagged->timer.SetIn(delay);
}

void Callouts::Cancel(Key key) {
  const auto stop = [&](auto& pending) {
    if (pending.key == key) pending.Stop();
  };
  calls_.ForEach(stop);
  streams_.ForEach(stop);
  timers_.ForEach(stop);
}

void Callouts::CancelAllOf(const void* owner) {
  const auto stop = [&](auto& pending) {
    if (pending.key.first == owner) pending.Stop();
  };
  calls_.ForEach(stop);
  streams_.ForEach(stop);
  timers_.ForEach(stop);
}

void Callouts::Cancel() {
  while (!calls_.empty()) calls_.front().Stop();
  while (!streams_.empty()) streams_.front().Stop();
  while (!timers_.empty()) timers_.front().Stop();
}

}  // namespace cuttle::filter
