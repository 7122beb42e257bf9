#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "cuttle_filter.h"
#include "proxy/http/message.h"

namespace cuttle::filter {

class Chain;
struct Stage;

// One message's way through a chain's filters: the request's, or the response's.
//
// One thing moves at a time: the head, or one piece of the body. While nothing pauses, that is a
// loop over borrowed views. Otherwise bytes can wait in three places, in this order:
//
//   input -> [filter] -> the piece -> [filter] -> held -> [the filter with the head] -> out
//
// The input is what came while a filter paused; the source is held back meanwhile, which bounds it.
// What is held has been collected for the filter that has the head, or set by it.
//
// A filter that takes the body splits its lane in two. The source's bytes then go through a feeder,
// a lane without a head that ends at that filter, and what the filter gives is this lane's input:
//
//   source -> feeder: [filter] -> [the taker]    ...    this lane: [later filter] -> out
class Lane {
 public:
  enum class Side : uint8_t { kRequest, kResponse };

  // Names the head, one piece or the trailers. Zero names nothing.
  using Turn = uint64_t;

  Lane(Chain& chain, Side side) : chain_(chain), side_(side) {}

  // --- What comes in. All of it is borrowed. ---

  void OnRequestHead(bool end);
  void OnResponseHead(http::ResponseHead& head, bool end);
  void OnBody(std::string_view data, bool end);
  void OnTrailers(const http::Headers& trailers);

  // Holds the request's head, which may have yet to come, until it is the tenant's turn on the
  // worker. Then it calls `work`, and the head goes on unless that has ended it or held it again.
  void HoldUntilTurn(std::string_view tenant, absl::AnyInvocable<void()> work);
  // The body that has come meanwhile, which `work` may edit. Null if a filter has seen any of it.
  std::string* waiting_input();
  // Puts a whole response in place of any that has begun. It goes on from the next filter.
  void Substitute(const http::ResponseHead& head, std::string_view body);
  // Sends the request's head back to the first filter, for a chain that has new ones.
  void Rewind();
  // Sends it back to this filter of the same chain.
  void Repeat(uint32_t first);
  void Close() {
    phase_ = Phase::kClosed;
    has_piece_ = collecting_ = false;
    if (backlog_ || ticket_ != 0) Unpause();
    if (feeder_) feeder_->Close();
  }

  // Whether the source should be held back.
  [[nodiscard]] bool paused() const { return feeder_ ? HoldsBackFeeder() : paused_; }
  // Whether the head has come, and the end has not gone on.
  [[nodiscard]] bool active() const { return phase_ == Phase::kHead || phase_ == Phase::kBody; }
  // Whether the head has come and has not gone on.
  [[nodiscard]] bool at_head() const { return phase_ == Phase::kHead; }
  // The memory of the bytes that wait in it.
  [[nodiscard]] size_t held() const;

  // --- For a filter: see cuttle_filter.h. ---

  [[nodiscard]] http::ResponseHead* response() const { return at_head() ? response_ : nullptr; }
  [[nodiscard]] http::Headers* trailers(const Stage& stage) const;
  [[nodiscard]] Side side() const { return side_; }
  [[nodiscard]] bool has_trailers() const;
  [[nodiscard]] bool IsTurnOf(const Stage& stage) const;
  // What this filter has in hand.
  [[nodiscard]] Turn TurnOf(const Stage& stage) const;
  [[nodiscard]] int64_t content_length() const;
  // Whether it is this filter's turn with the head.
  [[nodiscard]] bool HeadIsAt(const Stage& stage) const;
  bool ForgetLength(const Stage& stage);
  bool Collect(const Stage& stage, size_t max_bytes);
  std::string_view Body(const Stage& stage, bool& whole) const;
  bool SetBody(const Stage& stage, std::string_view data);
  cuttle_ticket Ticket(const Stage& stage);
  // Has the scheduler end the pause that the running hook is about to return.
  void AwaitTurn(std::string_view tenant, bool heavy);

  // --- In lane_feeder.cc: a body that a filter has taken. ---

  [[nodiscard]] bool taken() const { return feeder_ != nullptr; }
  // These two move nothing. PumpTaken follows, outside the hook.
  bool Take(const Stage& stage);
  bool Give(const Stage& taker, std::string_view data, bool end, const http::Headers& trailers);
  void PumpTaken();
  // Whether the taker has given more than `limit` bytes since they last moved freely. `blocked`:
  // what this lane leads to is congested.
  bool Overflows(const Stage& taker, bool blocked, size_t limit);

  // --- What ends a pause. ---

  void OnResume();
  // Takes what a call-out's or a timer's hook returned.
  void OnVerdict(const Stage& stage, Turn turn, cuttle_verdict verdict);
  // For a pause that is the host's own.
  void Proceed();

 private:
  enum class Phase : uint8_t { kAwaitingHead, kHead, kBody, kClosed };

  static constexpr uint32_t kNoTaker = UINT32_MAX;

  struct Piece {
    std::string_view data;
    bool end = false;
    // Its filter has had the data, and the trailers are next.
    bool at_trailers = false;
    uint32_t at = 0;
  };

  // What only a lane that waits or edits needs.
  struct Backlog;
  struct Free {
    void operator()(Backlog* backlog) const;
  };

  Backlog& backlog();
  // The filter whose turn it is.
  [[nodiscard]] Stage& current() const;
  [[nodiscard]] int64_t& length() const;

  [[nodiscard]] bool HeadIsAtTaker() const;
  [[nodiscard]] bool HoldsBackFeeder() const;

  void OnHead(bool end);
  void FilterBody(std::string_view data, bool end);
  void Pump();
  bool Step();
  void MoveHead();
  void MovePiece();
  bool TakePiece();
  void DeliverPiece();
  void Forward(std::string_view data, bool end, const http::Headers* trailers);
  cuttle_verdict CallResume();
  void ApplyVerdict(cuttle_verdict verdict);
  void Replace(std::string data);
  void Pause(std::chrono::nanoseconds timeout, bool by_filter);
  void Unpause();
  void KeepBorrowed();
  void CountMemory();
  void OnTurn();
  void OnDeadline();

  Chain& chain_;
  const Side side_;
  Phase phase_ = Phase::kAwaitingHead;
  bool pumping_ = false;
  bool paused_ = false;
  bool collecting_ = false;
  // The running hook has asked to collect, or has taken the body.
  bool wants_body_ = false;
  bool took_body_ = false;
  bool bodiless_ = false;
  // Its body is a tunnel's bytes, or would be after a 101.
  bool tunnel_ = false;
  // A filter has replaced the whole body, so the source's is dropped.
  bool replaced_ = false;
  bool resized_ = false;
  bool has_piece_ = false;
  // The first filter that sees this message, and the one that has its head.
  uint32_t first_ = 0;
  uint32_t head_at_ = 0;
  // For a feeder: the filter at which it ends.
  uint32_t taker_ = kNoTaker;
  Piece piece_;
  uint64_t pieces_ = 0;
  // The Content-Length that the head went on with, and what of that has yet to follow.
  int64_t sent_length_ = http::kUnknownLength;
  int64_t owed_ = 0;
  cuttle_ticket ticket_ = 0;
  http::ResponseHead* response_ = nullptr;
  std::unique_ptr<Backlog, Free> backlog_;
  std::unique_ptr<Lane> feeder_;
};

}  // namespace cuttle::filter
