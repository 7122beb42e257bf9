// What a lane does once one of its filters has taken the body.

#include <memory>
#include <utility>

#include "proxy/filter/lane.h"
#include "proxy/filter/lane_backlog.h"

namespace cuttle::filter {

bool Lane::Take(const Stage& stage) {
  if (!HeadIsAt(stage) || HeadIsAtTaker() || bodiless_ || tunnel_ || wants_body_) return false;
  Backlog& waiting = backlog();
  // In a recheck, later filters may have had a part of it already.
  if (waiting.replacement || stage.index < first_ || waiting.held_at > stage.index) return false;

  auto feeder = std::make_unique<Lane>(chain_, side_);
  feeder->phase_ = Phase::kBody;
  feeder->taker_ = stage.index;
  feeder->first_ = std::exchange(first_, stage.index + 1);
  feeder->sent_length_ = std::exchange(length(), http::kUnknownLength);
  feeder->replaced_ = std::exchange(replaced_, false);
  feeder->feeder_ = std::move(feeder_);

  Backlog& fed = feeder->backlog();
  fed.input = std::exchange(waiting.input, {});
  fed.held = std::exchange(waiting.held, {});
  fed.held_at = waiting.held_at;
  fed.trailers = std::exchange(waiting.trailers, std::nullopt);
  fed.given = std::exchange(waiting.given, 0);
  fed.given_end = std::exchange(waiting.given_end, false);
  feeder_ = std::move(feeder);
  return took_body_ = true;
}

bool Lane::Give(const Stage& taker, std::string_view data, bool end,
                const http::Headers& trailers) {
  if (!feeder_) return false;
  if (feeder_->taker_ != taker.index) return feeder_->Give(taker, data, end, trailers);
  Backlog& waiting = *backlog_;
  if (waiting.given_end) return false;
  waiting.given_end = end;
  if (phase_ == Phase::kClosed || replaced_) return true;
  waiting.given += data.size();
  waiting.input.data += data;
  waiting.input.end = end;
  if (trailers.size() > 0) waiting.trailers.emplace().AddCopies(trailers, chain_.request().arena);
  return true;
}

void Lane::PumpTaken() {
  if (feeder_) feeder_->PumpTaken();
  if (feeder_ || taker_ != kNoTaker) Pump();
}

bool Lane::Overflows(const Stage& taker, bool blocked, size_t limit) {
  if (!feeder_) return false;
  if (feeder_->taker_ != taker.index) {
    return feeder_->Overflows(taker, chain_.StreamsAreCongested(feeder_->taker_), limit);
  }
  if (phase_ == Phase::kClosed || (!blocked && !paused_)) backlog_->given = 0;
  return backlog_->given > limit;
}

bool Lane::HeadIsAtTaker() const {
  return feeder_ && at_head() && !has_piece_ && head_at_ == feeder_->taker_;
}

// The taker may need the whole body before it lets the head go on, so that pause holds nothing
// back.
bool Lane::HoldsBackFeeder() const {
  return feeder_->active() && ((paused_ && !HeadIsAtTaker()) || feeder_->paused() ||
                               chain_.StreamsAreCongested(feeder_->taker_));
}

}  // namespace cuttle::filter
