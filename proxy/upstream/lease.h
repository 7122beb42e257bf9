#pragma once

#include <cstdint>
#include <memory>

#include "proxy/http/message.h"
#include "proxy/upstream/balancer.h"

namespace cuttle::upstream {

// A chosen endpoint, for one attempt or one relayed connection on one worker. It counts towards
// that endpoint's load for as long as it lives, and keeps what it needs of a version that has since
// been replaced. Its holder reports what happens, and the lease judges the endpoint by that.
class Lease {
 public:
  Lease(std::shared_ptr<Balancer> balancer, uint32_t index, const io::Address& client);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  [[nodiscard]] const Host& host() const { return balancer_->hosts_[index_]; }
  [[nodiscard]] const Settings& settings() const { return balancer_->settings(); }
  [[nodiscard]] Pool& pool() const { return pool_; }

  // The endpoint has all that it needs to answer. Latency counts from the last such call, so a slow
  // upload is not held against it.
  void Sent() { sent_ = now(); }

  // The final response's head, and its trailers.
  void Answered(const http::ResponseHead& head, bool end);
  void Ended(const http::Headers& trailers);

  // For a relay: the connection stands; bytes have come; the endpoint has closed it first.
  void Connected();
  void Answered();
  void HungUp();

  // No connection could be made.
  void Unreachable();
  // A reset or a timeout, which the request may have caused.
  void Failed();

 private:
  enum class State : uint8_t { kWaiting, kAwaitingGrpcStatus, kJudged };

  [[nodiscard]] io::Time now() const { return balancer_->context_.loop().now(); }
  void StopWaiting();
  void Judge(int status);
  [[nodiscard]] bool IsSlow() const;
  void NoteError(bool may_eject);

  const std::shared_ptr<Balancer> balancer_;
  Pool& pool_;
  const uint32_t index_;
  const io::Address client_;
  State state_ = State::kWaiting;
  io::Time sent_ = io::kNever;
  io::Duration latency_ = {};
  Breaker::Permit permit_;
};

}  // namespace cuttle::upstream
