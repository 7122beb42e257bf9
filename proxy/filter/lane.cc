#include "proxy/filter/lane.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/log/log.h"
#include "proxy/filter/chain.h"
#include "proxy/filter/lane_backlog.h"
#include "proxy/filter/text.h"
#include "proxy/io/duration.h"

namespace cuttle::filter {
namespace {

constexpr io::Duration kLongestLookup = std::chrono::seconds(5);
constexpr io::Duration kLongestWaitForTurn = std::chrono::seconds(10);

}  // namespace

void Lane::Free::operator()(Backlog* backlog) const { delete backlog; }

Lane::Backlog& Lane::backlog() {
  if (!backlog_) backlog_.reset(new Backlog(*this));
  return *backlog_;
}

// --- What comes in -----------------------------------------------------------------------------

void Lane::OnRequestHead(bool end) {
  tunnel_ = !chain_.request().head.upgrade.empty();
  OnHead(end);
}

void Lane::OnResponseHead(http::ResponseHead& head, bool end) {
  if (phase_ != Phase::kAwaitingHead) return;
  response_ = &head;
  tunnel_ = head.status == 101;
  OnHead(end);
}

inline void Lane::OnHead(bool end) {
  phase_ = Phase::kHead;
  bodiless_ = end;
  pumping_ = true;
  if (!paused_) MoveHead();
  pumping_ = false;
  // Usually the head has gone through, and nothing waits.
  if (phase_ == Phase::kHead || backlog_) Pump();
}

void Lane::OnBody(std::string_view data, bool end) {
  if (feeder_) return feeder_->OnBody(data, end);
  if (phase_ == Phase::kClosed || replaced_) return;
  if (phase_ != Phase::kBody || backlog_ || chain_.sees_body(side_)) return FilterBody(data, end);
  // No filter looks at the body, and nothing waits ahead of this piece.
  owed_ -= std::ssize(data);
  if (end) phase_ = Phase::kClosed;
  Forward(data, end, nullptr);
}

void Lane::FilterBody(std::string_view data, bool end) {
  // A new feeder has bytes that wait, though it has never paused.
  const bool queued = backlog_ && (backlog_->input.waiting() || backlog_->held.waiting());
  if (phase_ == Phase::kBody && !paused_ && !pumping_ && !queued) {
    piece_ = {.data = data, .end = end, .at = first_};
    has_piece_ = true;
    ++pieces_;
  } else {
    backlog().input.data += data;
    backlog_->input.end = end;
  }
  Pump();
}

void Lane::OnTrailers(const http::Headers& trailers) {
  if (feeder_) return feeder_->OnTrailers(trailers);
  if (phase_ == Phase::kClosed || replaced_) return;
  backlog().trailers.emplace().AddCopies(trailers, chain_.request().arena);
  OnBody({}, /*end=*/true);
}

void Lane::HoldUntilTurn(std::string_view tenant, absl::AnyInvocable<void()> work) {
  AwaitTurn(tenant, /*heavy=*/false);
  backlog_->work = std::move(work);
  Pause(kLongestWaitForTurn, /*by_filter=*/false);
}

std::string* Lane::waiting_input() {
  return feeder_ || replaced_ || backlog().held.waiting() ? nullptr : &backlog_->input.data;
}

void Lane::Substitute(const http::ResponseHead& head, std::string_view body) {
  if (phase_ == Phase::kHead) first_ = head_at_ = std::min(head_at_ + 1, chain_.size());
  Unpause();
  if (feeder_) feeder_->Close();
  phase_ = Phase::kHead;
  has_piece_ = collecting_ = wants_body_ = took_body_ = tunnel_ = false;
  replaced_ = true;
  bodiless_ = body.empty();

  Backlog& waiting = backlog();
  waiting.input = {std::string(body), !body.empty()};
  waiting.held = {};
  waiting.replacement.reset();
  waiting.trailers.reset();
  waiting.response = head.CopyTo(chain_.request().arena);
  response_ = &waiting.response;
  Pump();
}

void Lane::Rewind() {
  head_at_ = 0;
  if (backlog_) backlog_->held_at = 0;
}

// What has been collected stays where it is, so that no body hook sees it twice.
void Lane::Repeat(uint32_t first) {
  head_at_ = first;
  if (backlog_) backlog_->collector = nullptr;
}

// --- Moving ------------------------------------------------------------------------------------

// What goes out may come straight back, as when a request's failure is a response. Then the loop
// that is already running sees to it.
void Lane::Pump() {
  if (std::exchange(pumping_, true)) return;
  while (phase_ != Phase::kClosed && !paused_ && Step()) {
  }
  pumping_ = false;
  // A lane that has ever waited has a backlog.
  if (!backlog_) return;
  if (paused_ || collecting_) KeepBorrowed();
  CountMemory();
  if (phase_ != Phase::kClosed) chain_.owner().UpdateFlowControl();
}

bool Lane::Step() {
  if (has_piece_) {
    MovePiece();
  } else if (phase_ == Phase::kHead && !collecting_) {
    MoveHead();
  } else {
    return backlog_ && TakePiece();
  }
  return true;
}

void Lane::MoveHead() {
  const bool request = side_ == Side::kRequest;
  chain_.Focus(*this);
  for (; head_at_ < chain_.size(); ++head_at_) {
    Stage& stage = chain_.stage(head_at_);
    const auto hook = request ? stage.hooks->on_request_head : stage.hooks->on_response_head;
    if (request && stage.skips_request_head) {
      chain_.ReplayEdits(stage);
      continue;
    }
    if (hook == nullptr) continue;
    const cuttle_verdict verdict = hook(stage.self, &stage, bodiless_);
    // Anything else that a hook can ask for sets one of these.
    if (verdict != CUTTLE_CONTINUE || backlog_ || ticket_ != 0 || chain_.has_pending_action())
      return ApplyVerdict(verdict);
  }

  if (request && chain_.awaits_route()) return chain_.Route();
  if (request && !chain_.FindBackend()) return Pause(kLongestLookup, /*by_filter=*/false);
  // With a length of zero the head alone would be whole. See DeliverPiece.
  if (request && !bodiless_ && !tunnel_ && length() == 0 && chain_.sees_body(side_))
    length() = http::kUnknownLength;
  owed_ = sent_length_ = length();
  phase_ = bodiless_ ? Phase::kClosed : Phase::kBody;
  request ? chain_.SendRequestHead(bodiless_) : chain_.SendResponseHead(*response_, bodiless_);
}

void Lane::MovePiece() {
  if (piece_.at > taker_ || piece_.at == (collecting_ ? head_at_ : chain_.size())) {
    return DeliverPiece();
  }
  const bool request = side_ == Side::kRequest;
  Stage& stage = chain_.stage(piece_.at);
  const cuttle_filter& hooks = *stage.hooks;
  cuttle_verdict verdict = CUTTLE_CONTINUE;
  chain_.Focus(*this);
  if (request && stage.skips_request) {
    // The request will be answered short of it.
  } else if (piece_.at_trailers) {
    const auto hook = request ? hooks.on_request_trailers : hooks.on_response_trailers;
    if (hook != nullptr) verdict = hook(stage.self, &stage);
  } else if (piece_.end || !piece_.data.empty()) {
    const auto hook = request ? hooks.on_request_body : hooks.on_response_body;
    if (hook != nullptr) verdict = hook(stage.self, &stage, ToC(piece_.data), piece_.end);
  }
  ApplyVerdict(verdict);
}

bool Lane::TakePiece() {
  Backlog& waiting = *backlog_;
  const bool gathered = collecting_ && waiting.held_at >= head_at_;
  if (collecting_ &&
      (bodiless_ || tunnel_ ||
       (gathered && (waiting.held.end || waiting.held.data.size() > waiting.wanted)))) {
    collecting_ = false;
    ApplyVerdict(CallResume());
    return true;
  }
  const bool from_held = waiting.held.waiting() && !gathered;
  Backlog::Bytes& source = from_held ? waiting.held : waiting.input;
  if (!source.waiting()) return false;
  waiting.piece = std::move(source.data);
  piece_ = {.data = waiting.piece, .end = source.end, .at = from_held ? waiting.held_at : first_};
  has_piece_ = true;
  ++pieces_;
  source = {};
  return true;
}

void Lane::DeliverPiece() {
  has_piece_ = false;
  Piece piece = piece_;
  if (collecting_) {
    backlog_->held.data += piece.data;
    backlog_->held.end = piece.end;
    backlog_->held_at = head_at_;
    return;
  }
  if (taker_ != kNoTaker) {
    if (piece.end) phase_ = Phase::kClosed;
    return;
  }
  // The peer would read surplus bytes as another message, or wait for missing ones.
  owed_ -= std::ssize(piece.data);
  if (resized_ && !tunnel_ && sent_length_ >= 0 && (owed_ < 0 || (piece.end && owed_ > 0))) {
    LOG_EVERY_N_SEC(ERROR, 30) << "a filter changed the size of a body without forget_length";
    return chain_.owner().Fail(http::Cause::kFilterFailed);
  }
  // HTTP/2 may send the end apart from the last byte. A peer that counts bytes would act before a
  // filter that judges the whole had been asked.
  if (!tunnel_ && !piece.end && sent_length_ > 0 && owed_ == 0) {
    backlog().last += piece.data;
    return;
  }
  if (backlog_ && !backlog_->last.empty()) piece.data = backlog_->last += piece.data;
  if (piece.end) phase_ = Phase::kClosed;
  const http::Headers* const trailers =
      piece.end && backlog_ && backlog_->trailers ? &*backlog_->trailers : nullptr;
  if (piece.end || !piece.data.empty()) Forward(piece.data, piece.end, trailers);
}

inline void Lane::Forward(std::string_view data, bool end, const http::Headers* trailers) {
  side_ == Side::kRequest ? chain_.owner().ForwardRequestBody(data, end, trailers)
                          : chain_.owner().ForwardResponseBody(data, end, trailers);
}

// --- Verdicts ----------------------------------------------------------------------------------

// For the filter whose turn it is.
void Lane::ApplyVerdict(cuttle_verdict verdict) {
  if (chain_.Interrupts(current(), verdict)) return;
  if (backlog_ && backlog_->replacement)
    Replace(*std::exchange(backlog_->replacement, std::nullopt));
  const bool collect = std::exchange(wants_body_, false);
  if (std::exchange(took_body_, false)) {
    // It may have paused before it took the body.
    backlog_->deadline.Cancel();
    if (side_ == Side::kRequest) chain_.owner().AskForBody();
  }
  if (verdict == CUTTLE_PAUSE && !collect) {
    // A taker may be waiting for the rest of a slow upload.
    return Pause(HeadIsAtTaker() ? io::kForever : current().config().pause_timeout(),
                 /*by_filter=*/true);
  }
  if (backlog_ || ticket_ != 0) Unpause();

  if (verdict == CUTTLE_PAUSE) {
    collecting_ = true;
    if (side_ == Side::kRequest && !bodiless_) chain_.owner().AskForBody();
  } else if (!has_piece_) {
    const Stage& stage = chain_.stage(head_at_++);
    if (side_ == Side::kRequest) chain_.OnPassed(stage);
  } else {
    piece_.at_trailers = !piece_.at_trailers && piece_.end && backlog_ && backlog_->trailers;
    if (!piece_.at_trailers) ++piece_.at;
  }
}

void Lane::Replace(std::string data) {
  Backlog& waiting = *backlog_;
  if (has_piece_) {
    resized_ |= data.size() != piece_.data.size();
    piece_.data = waiting.piece = std::move(data);
    return;
  }
  replaced_ = true;
  bodiless_ = data.empty();
  waiting.held = {std::move(data), !bodiless_};
  waiting.held_at = head_at_;
  waiting.input = {};
  waiting.trailers.reset();
}

// A pause that is extended keeps its first deadline.
void Lane::Pause(io::Duration timeout, bool by_filter) {
  if (std::exchange(paused_, true)) return;
  backlog().by_filter = by_filter;
  if (timeout != io::kForever) backlog_->deadline.SetIn(timeout);
}

void Lane::Unpause() {
  paused_ = false;
  if (backlog_) {
    backlog_->deadline.Cancel();
    backlog_->Unlink();
  }
  if (ticket_ != 0) chain_.runtime().Revoke(std::exchange(ticket_, 0));
}

void Lane::KeepBorrowed() {
  Backlog& waiting = backlog();
  if (has_piece_ && piece_.data.data() != waiting.piece.data()) {
    piece_.data = waiting.piece.assign(piece_.data);
  }
  if (response() != nullptr && response_ != &waiting.response) {
    waiting.response = response_->CopyTo(chain_.request().arena);
    response_ = &waiting.response;
  }
}

// A string keeps its room when it is emptied, and a stream may then be quiet for hours.
void Lane::CountMemory() {
  Backlog& waiting = *backlog_;
  if (!has_piece_) waiting.piece.clear();
  size_t bytes = 0;
  for (std::string* text :
       {&waiting.input.data, &waiting.held.data, &waiting.piece, &waiting.last}) {
    if (text->empty()) {
      text->shrink_to_fit();
    } else {
      bytes += text->capacity();
    }
  }
  waiting.memory.Set(bytes);
}

cuttle_verdict Lane::CallResume() {
  Stage& stage = current();
  chain_.Focus(*this);
  return stage.hooks->on_resume == nullptr ? CUTTLE_CONTINUE
                                           : stage.hooks->on_resume(stage.self, &stage);
}

void Lane::OnResume() {
  ticket_ = 0;
  ApplyVerdict(CallResume());
  Pump();
}

// The pause is over first, so a filter that yields again gets a new deadline.
void Lane::OnTurn() {
  Unpause();
  if (backlog_->work) {
    std::exchange(backlog_->work, nullptr)();
  } else {
    ApplyVerdict(CallResume());
  }
  Pump();
}

void Lane::OnDeadline() {
  if (backlog_->by_filter) chain_.Blame(current());
  if (backlog_->linked()) {
    chain_.runtime().scheduler().NoteRefusal(backlog_->tenant, "it waited too long for its turn");
    return chain_.owner().Fail(http::Cause::kOverloaded);
  }
  chain_.owner().Fail(backlog_->by_filter ? http::Cause::kFilterTimeout : http::Cause::kNoEndpoint);
}

void Lane::OnVerdict(const Stage& stage, Turn turn, cuttle_verdict verdict) {
  if (!paused_ || !IsTurnOf(stage) || turn != TurnOf(stage)) {
    chain_.Interrupts(stage, verdict);
    return;
  }
  ApplyVerdict(verdict);
  Pump();
}

void Lane::Proceed() {
  Unpause();
  Pump();
}

// --- For a filter ------------------------------------------------------------------------------

Stage& Lane::current() const { return chain_.stage(has_piece_ ? piece_.at : head_at_); }

bool Lane::IsTurnOf(const Stage& stage) const {
  return has_piece_ ? piece_.at == stage.index : HeadIsAt(stage);
}

Lane::Turn Lane::TurnOf(const Stage& stage) const {
  if (has_piece_ && piece_.at == stage.index) return (2 * pieces_) + (piece_.at_trailers ? 1 : 0);
  return at_head() && head_at_ == stage.index ? 1 : 0;
}

bool Lane::has_trailers() const {
  return backlog_ && backlog_->trailers && (has_piece_ ? piece_.end : backlog_->held.end);
}

bool Lane::HeadIsAt(const Stage& stage) const {
  return phase_ == Phase::kHead && !has_piece_ && !collecting_ && head_at_ == stage.index;
}

inline int64_t& Lane::length() const {
  return side_ == Side::kRequest ? chain_.request().head.content_length : response_->content_length;
}

int64_t Lane::content_length() const { return at_head() ? length() : sent_length_; }

http::Headers* Lane::trailers(const Stage& stage) const {
  if (feeder_ && stage.index < first_) return feeder_->trailers(stage);
  return has_piece_ && piece_.at == stage.index && piece_.at_trailers ? &*backlog_->trailers
                                                                      : nullptr;
}

bool Lane::ForgetLength(const Stage& stage) {
  if (!HeadIsAt(stage)) return false;
  // No body will come whose size could change, and a POST without a length may get 411.
  if (!bodiless_ || side_ == Side::kResponse) length() = http::kUnknownLength;
  return true;
}

bool Lane::Collect(const Stage& stage, size_t max_bytes) {
  if (!HeadIsAt(stage) || HeadIsAtTaker()) return false;
  // Its on_resume would follow at once, and might well ask again.
  bool whole = false;
  const bool enough = Body(stage, whole).size() > max_bytes || whole;
  if (backlog().collector == &stage && enough) return false;
  // In a recheck, more cannot be gathered behind what later filters have had.
  if (backlog_->held_at > stage.index && !enough) return false;
  backlog_->collector = &stage;
  backlog_->wanted = max_bytes;
  return wants_body_ = true;
}

std::string_view Lane::Body(const Stage& stage, bool& whole) const {
  whole = false;
  if (!IsTurnOf(stage)) return {};
  if (has_piece_) {
    whole = piece_.end;
    return piece_.data;
  }
  if (backlog_ && backlog_->held_at >= stage.index && backlog_->held.waiting()) {
    whole = backlog_->held.end;
    return backlog_->held.data;
  }
  whole = bodiless_ || tunnel_;
  return {};
}

bool Lane::SetBody(const Stage& stage, std::string_view data) {
  if (!IsTurnOf(stage) || (!has_piece_ && tunnel_) || HeadIsAtTaker()) return false;
  // The body has this filter's edit from its first run, and later filters' edits of that.
  if (!has_piece_ && side_ == Side::kRequest && stage.restarted) return true;
  backlog().replacement = data;
  if (!has_piece_) length() = std::ssize(data);
  return true;
}

cuttle_ticket Lane::Ticket(const Stage& stage) {
  if (!IsTurnOf(stage)) return chain_.runtime().Issue(nullptr);
  if (ticket_ == 0) ticket_ = chain_.runtime().Issue(this);
  return ticket_;
}

void Lane::AwaitTurn(std::string_view tenant, bool heavy) {
  backlog().tenant = tenant;
  chain_.runtime().scheduler().Wait(tenant, *backlog_, heavy);
}

size_t Lane::held() const {
  return (backlog_ ? backlog_->memory.bytes() : 0) + (feeder_ ? feeder_->held() : 0);
}

}  // namespace cuttle::filter
