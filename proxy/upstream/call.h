#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "cuttle/v1/route.pb.h"
#include "proxy/http/stream.h"
#include "proxy/io/buffer.h"
#include "proxy/upstream/balancer.h"
#include "proxy/upstream/held_response.h"
#include "proxy/upstream/lease.h"
#include "proxy/upstream/pool.h"
#include "proxy/upstream/private_pools.h"

namespace cuttle::upstream {

// How many further endpoints a request or a connection tries when it cannot get through.
inline constexpr size_t kMaxFailovers = 4;

// One request to a cluster. To its receiver it is one stream, however many attempts it takes.
//
// The body is held up to 64 KiB, or 1 MiB while an HTTP/2 backend may yet refuse the stream. While
// it is, and until a response begins, an attempt is repeated:
//   - at once on another endpoint, if the request cannot have been acted on;
//   - at once and one time, if it is idempotent and its connection closed or fell silent without an
//     answer, which is how the race with a backend's keep-alive timeout ends;
//   - after a back-off and within the budget, as the rule's policy says. A request that may have
//     been acted on must be idempotent for that too, unless the policy takes any method.
// A rule can also turn this off, wholly or for errors or timeouts.
class Call final : public http::Stream, private http::ResponseReceiver {
 public:
  // All of these must outlive the call.
  Call(Context& context, Cluster& cluster, const v1::Rule& rule, http::Request& request,
       http::ResponseReceiver& receiver);

  // Keeps the request's Host even if the cluster would send its endpoint's.
  void KeepHost() { keep_host_ = true; }

  // Uses the connections that the client has logged in on, and adds to them. Without this, a
  // connection that the request logs in closes with the call. `pools` must outlive the call.
  void UsePrivatePools(PrivatePools& pools) { private_pools_ = &pools; }

  // Goes through these endpoints in their order. The list must outlive the call.
  void Choose(const Shortlist& shortlist) { shortlist_ = &shortlist; }

  // For a cluster that hashes a variable.
  void HashBy(uint64_t hash) { variable_hash_ = hash; }

  // The receiver may get OnReset before this returns. `preferred` is a host id, or zero.
  void Start(const io::Address& client, uint64_t preferred, bool end);

  void SendBody(std::string_view data, bool end) override;
  size_t SpliceBody(io::Connection& from, uint64_t most) override;
  void SendTrailers(const http::Headers& trailers) override;
  [[nodiscard]] bool congested() const override {
    return stream_ == nullptr || stream_->congested();
  }
  void Pause(bool paused) override;
  [[nodiscard]] size_t window() const override {
    return stream_ == nullptr ? io::kSmallWindow : stream_->window();
  }
  void LimitReads(size_t size) override;
  [[nodiscard]] size_t held() const override;
  // Unlike a codec's, it may also be called after OnReset.
  void Close() override;

  // Call these before Close when time has run out. An endpoint that could not be connected to in
  // that time counts as failed, and so, for the breaker, does a whole request with no answer.
  void BlameEndpoint();
  void BlameCluster();

  // Of the endpoint that is answering.
  [[nodiscard]] uint64_t host_id() const { return host_id_; }
  [[nodiscard]] const io::Address& endpoint() const { return endpoint_; }
  [[nodiscard]] int attempts() const { return attempts_; }
  [[nodiscard]] bool connected() const { return stream_ != nullptr && connected_; }
  // Whether it is waiting for a response's head, and gives no attempt longer than `limit` for that.
  [[nodiscard]] bool AwaitsHeadAtMost(io::Duration limit) const;
  // Whether it is using a connection that no other request can share.
  [[nodiscard]] bool occupies_connection() const {
    return lease_ && (!lease_->settings().http2() || !request_.head.upgrade.empty());
  }

 private:
  void OnHead(http::ResponseHead& head, bool end) override;
  void OnSilence() override;
  void OnBody(std::string_view data, bool end) override;
  size_t OnBulk(io::Connection& from, uint64_t most) override {
    return holding_ ? 0 : receiver_.OnBulk(from, most);
  }
  void OnTrailers(const http::Headers& trailers) override;
  void OnDrained() override;
  void OnReset(http::Cause cause) override;

  enum class Hosts : uint8_t { kUntriedOnly, kUntriedFirst };

  [[nodiscard]] bool Attempt(Hosts hosts, Pool::Reuse reuse);
  void Replay();
  void AwaitHead();
  void EndAttempt();
  [[nodiscard]] bool MayRepeatAfter(http::Cause cause) const;
  [[nodiscard]] bool HasTimeToRetry() const;
  [[nodiscard]] bool RepeatAtOnce(http::Cause cause);
  [[nodiscard]] bool IsRetriedAnswer(const http::ResponseHead& head, bool end) const;
  // True if the call has been dealt with: it is retried, or has failed for lack of budget.
  [[nodiscard]] bool RetryLater(bool maybe_acted_on);
  void Answer(http::ResponseHead& head, bool end);
  void ReleaseHeld();
  void OnTimer();
  void Fail(http::Cause cause);
  [[nodiscard]] bool MayHold(size_t more) const;
  void Hold(std::string_view data);
  void Forget();

  Context& context_;
  Cluster& cluster_;
  // Of which it reads the retries and the timeouts.
  const v1::Rule& rule_;
  http::Request& request_;
  http::ResponseReceiver& receiver_;
  io::Address client_;
  uint64_t preferred_ = 0;
  const Shortlist* shortlist_ = nullptr;
  std::optional<uint64_t> variable_hash_;
  io::Time started_;
  Breaker::Permit permit_;
  PrivatePools own_pools_;
  PrivatePools* private_pools_ = &own_pools_;

  // The attempt in flight. With none, the timer is the back-off's.
  std::optional<Lease> lease_;
  http::Stream* stream_ = nullptr;
  uint64_t host_id_ = 0;
  io::Address endpoint_;
  int attempts_ = 0;
  io::Time attempt_deadline_ = io::kNever;
  bool keep_host_ = false;
  bool connected_ = false;
  uint8_t interim_heads_ = 0;
  io::Timer timer_;

  // The request so far, for the next attempt.
  bool replayable_ = true;
  bool has_body_ = false;
  bool ended_ = false;
  bool paused_ = false;
  uint32_t read_limit_ = io::kLargeWindow;
  io::Buffer body_;
  std::unique_ptr<http::Headers> trailers_;

  std::unique_ptr<HeldResponse> held_;
  bool holding_ = false;
  bool answered_ = false;
  bool repeated_after_reset_ = false;
  uint8_t failovers_ = 0;
  uint32_t retries_ = 0;
  absl::InlinedVector<uint64_t, 2> tried_;
  std::shared_ptr<Balancer> budget_;  // Whose retry this call holds.
};

}  // namespace cuttle::upstream
