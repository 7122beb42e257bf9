#include "proxy/io/connection.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace cuttle::io {
namespace {

using std::chrono_literals::operator""s;

// What a finishing connection gives its peer to take more of the output, and then to close.
constexpr Duration kFlushTimeout = 30s;
constexpr Duration kLingerTimeout = 2s;

constexpr uint64_t kMaxLowWatermark = 128 << 10;

// An estimate of what the TLS library keeps for a connection.
constexpr size_t kCipherMemory = 16 << 10;

iovec ToIovec(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

}  // namespace

Connection::Connection(EventLoop& loop) : loop_(loop), timer_(loop, [this] { OnTimer(); }) {}

void Connection::Adopt(Fd accepted) {
  socket_ = std::move(accepted);
  state_ = State::kOpen;
  WatchInput();
}

void Connection::Attach(Detached detached) {
  port_ = std::move(detached.port);
  cipher_ = std::move(detached.cipher);
  Adopt(std::move(detached.socket));
}

void Connection::Connect(const Address& address, std::unique_ptr<Cipher> cipher,
                         std::string_view preamble, int ttl) {
  cipher_ = std::move(cipher);
  output_.Append(preamble);
  congested_ = true;
  socket_ = Dial(address, Transport::kTcp, ttl);
  if (!socket_.valid()) {
    error_ = errno;
    // With a route to the address, EADDRNOTAVAIL says that the local ports have run out.
    const bool ours = IsOutOfResources(error_) || (error_ == EADDRNOTAVAIL && HasRoute(address));
    dial_failure_ = ours ? Ending::kOutOfResources : Ending::kUnreachable;
    return loop_.Defer(*this);
  }
  port_ = PortLease(address);
  WatchOutput();
}

void Connection::StartTls(std::unique_ptr<Cipher> cipher) {
  cipher_ = std::move(cipher);
  state_ = State::kHandshaking;
  input_is_handshake_ = true;
  loop_.Defer(*this);
}

void Connection::SetDeadline(Duration from_now) {
  if (state_ != State::kClosed && !finishing_) timer_.SetIn(from_now);
}

void Connection::OnTimer() { finishing_ ? Close() : handler_->OnDeadline(); }

size_t Connection::held() const {
  // The kernel holds little for a socket that keeps moving.
  const bool stalled = socket_.valid() && (writable_ || (paused_ && !readable_.active()));
  return input_.capacity() + output_.capacity() + plain_.capacity() +
         (cipher_ ? kCipherMemory : 0) + (stalled ? QueuedBytes(socket_) : 0);
}

void Connection::Run() {
  if (state_ == State::kClosed) return;
  if (dial_failure_ != Ending::kDone) return Close(dial_failure_);
  if (state_ == State::kConnecting) return;
  if (std::exchange(input_is_handshake_, false)) {
    const Buffer received(std::move(input_));
    Decrypt(received.view());
  }
  if (std::exchange(resumed_, false)) OfferInput();
  Flush();
}

// --- Input -------------------------------------------------------------------------------------

void Connection::Pause(bool paused) {
  if (paused == paused_ || finishing_) return;
  paused_ = paused;
  // Most pauses end before more input comes, so OnReadable is what stops the watch.
  if (paused || state_ != State::kOpen) return;
  WatchInput();
  if (!input_.empty() || in_ == Side::kEnding) {
    resumed_ = true;
    loop_.Defer(*this);
  }
}

void Connection::WatchInput() {
  if (in_ != Side::kOpen) return;
  readable_.Start<&Connection::OnReadable>(loop_, socket_.get(), Watch::For::kReading, this);
}

void Connection::OnReadable() {
  if (paused_ && state_ == State::kOpen) return readable_.Stop();
  const Input before = std::exchange(input_kind_, Input::kSmall);
  if (before != Input::kSmall && Splice()) return;
  if (low_watermark_ > 1) SetLowWatermark(0);
  // After a spliced body this is likely the head of another. Read little of that, and splice again.
  const std::span<char> scratch = loop_.scratch();
  const size_t limit = before == Input::kSpliced || MemoryIsShort() ? kSmallWindow : read_limit_;
  const ssize_t size = ReceiveSome(socket_, scratch.first(std::min(limit, scratch.size())));
  if (size > 0) {
    if (MemoryIsShort()) NoteInput(size);
    Receive({scratch.data(), static_cast<size_t>(size)});
    if (std::cmp_less(size, kBulkSize)) return;
    input_kind_ = Input::kLarge;
    if (before == Input::kSpliced) Splice();
    return;
  }
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (size < 0) error_ = errno;
  if (size < 0 || broken_ || state_ != State::kOpen) return Fail();
  truncated_ = cipher_ != nullptr;  // A close_notify would have stopped the watch.
  in_ = Side::kEnding;
  readable_.Stop();
  OfferInput();
}

bool Connection::Splice() {
  if (cipher_ || state_ != State::kOpen || paused_ || finishing_ || !input_.empty()) return false;
  const size_t size = handler_->OnBulk();
  if (size > 0) input_kind_ = size >= kBulkSize ? Input::kSpliced : Input::kSmall;
  return size > 0;
}

// A wakeup costs more than a splice, so SO_RCVLOWAT makes the rest of a long body come in large
// pieces. A shorter piece waits for a few milliseconds at most.
void Connection::SetLowWatermark(uint64_t owed) {
  const int mark = owed < kBulkSize ? 1 : static_cast<int>(std::min(owed, kMaxLowWatermark));
  if (std::exchange(low_watermark_, mark) != mark && socket_.valid()) {
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark);
  }
  if (mark == 1) return;
  if (!low_watermark_timer_)
    low_watermark_timer_ = std::make_unique<Timer>(loop_, [this] { SetLowWatermark(0); });
  low_watermark_timer_->SetIn(std::chrono::milliseconds(1));
}

void Connection::Receive(std::string_view received) {
  if (finishing_) return;
  if (cipher_) return Decrypt(received);
  if (input_.empty()) return input_.Append(received.substr(Offer(received)));
  input_.Append(received);
  OfferInput();
}

void Connection::Decrypt(std::string_view received) {
  const Cipher::State result = cipher_->Decrypt(received, input_, output_);
  if (result == Cipher::State::kFailed) {
    Send({}, {});  // The alert tells the peer why.
    return Fail();
  }
  if (!output_.empty() || !plain_.empty()) Queued();
  if (result == Cipher::State::kHandshaking) return;
  if (state_ == State::kHandshaking) {
    state_ = State::kOpen;
    loop_.Defer(*this);
    handler_->OnEstablished();
  }
  if (result == Cipher::State::kEnded) {
    in_ = Side::kEnding;
    readable_.Stop();
  }
  OfferInput();
}

size_t Connection::Offer(std::string_view data) {
  size_t taken = 0;
  while (taken < data.size() && state_ == State::kOpen && !paused_ && !finishing_) {
    const Handler* const handler = handler_;
    const size_t size = handler_->OnData(data.substr(taken));
    if (size == 0 && handler_ == handler) break;
    taken += size;
  }
  return finishing_ ? data.size() : taken;
}

void Connection::OfferInput() {
  input_.Consume(Offer(input_.view()));
  if (in_ != Side::kEnding || state_ != State::kOpen || paused_) return;
  in_ = Side::kEnded;
  if (!finishing_) handler_->OnEnd();
  if (out_ == Side::kEnded) Close();
}

// --- Output ------------------------------------------------------------------------------------

void Connection::Write(std::string_view data) {
  staging().Append(data);
  Queued();
}

void Connection::Commit(size_t size) {
  staging().Commit(size);
  Queued();
}

void Connection::WriteBulk(std::string_view data, std::string_view suffix) {
  if (data.size() < kBulkSize || state_ != State::kOpen) {
    staging().Append(data);
    staging().Append(suffix);
  } else if (cipher_) {
    Encrypt(data);
    plain_.Append(suffix);
  } else {
    Send(data, suffix);
  }
  Queued();
}

size_t Connection::SpliceFrom(Connection& from, uint64_t most) {
  if (cipher_ || state_ != State::kOpen || broken_ || writable_) return 0;
  const Pipe::Moved moved = loop_.pipe().Move(from.socket_, socket_, most, output_);
  from.broken_ |= moved.broken;
  if (moved.received > 0 && most != kUnbounded) from.SetLowWatermark(most - moved.received);
  sent_ += moved.sent;
  if (moved.received == 0 || output_.empty()) return moved.received;
  // If a reset is why some is left, the splice has used that error up. This must be known before
  // the next read, which would take it for a clean end.
  Send({}, {});
  Queued();
  return moved.received;
}

void Connection::Queued() {
  if (output_.size() + plain_.size() >= kCongestionMark) congested_ = true;
  loop_.Defer(*this);
}

// Encrypts what has been staged, and then `plain`.
void Connection::Encrypt(std::string_view plain) {
  if (!cipher_->Encrypt(plain_.view(), output_) || !cipher_->Encrypt(plain, output_)) {
    broken_ = true;
  }
  plain_.Clear();
}

// Hands the kernel the queued output and then the arguments, and queues what it does not take.
void Connection::Send(std::string_view data, std::string_view suffix) {
  ssize_t size = 0;
  if (!broken_ && !writable_) {
    if (data.empty()) {
      // The end that follows can share a packet with the last bytes.
      size = SendSome(socket_, output_.view(),
                      out_ == Side::kEnding && state_ == State::kOpen ? MSG_MORE : 0);
    } else {
      std::array<iovec, 3> parts = {ToIovec(output_.view()), ToIovec(data), ToIovec(suffix)};
      const msghdr message = {.msg_iov = parts.data(), .msg_iovlen = parts.size()};
      size = sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
    }
    if (size < 0 && errno != EAGAIN && errno != EINTR) {
      error_ = errno;
      broken_ = true;
    }
  }
  if (broken_) return output_.Clear();

  size_t taken = std::max<ssize_t>(size, 0);
  sent_ += taken;
  const auto take = [&taken](size_t available) {
    const size_t part = std::min(taken, available);
    taken -= part;
    return part;
  };
  output_.Consume(take(output_.size()));
  output_.Append(data.substr(take(data.size())));
  output_.Append(suffix.substr(take(suffix.size())));

  if (!output_.empty()) WatchOutput();
}

void Connection::WatchOutput() {
  if (writable_) return;
  writable_ = std::make_unique<Watch>();
  writable_->Start<&Connection::OnWritable>(loop_, socket_.get(), Watch::For::kWriting, this);
}

void Connection::Flush() {
  if (state_ == State::kClosed) return;
  if (cipher_ && state_ == State::kOpen) {
    Encrypt({});
    if (out_ == Side::kEnding) cipher_->End(output_);
  }
  if (!output_.empty()) Send({}, {});
  if (broken_) {
    // A peer that stopped reading may have said why, so let the input side find the failure.
    if (paused_ || in_ != Side::kOpen) Fail();
    return;
  }
  if (!output_.empty() || !plain_.empty() || state_ != State::kOpen) return;

  if (out_ == Side::kEnding) {
    out_ = Side::kEnded;
    if (in_ == Side::kEnded) return Close();
    shutdown(socket_.get(), SHUT_WR);
    if (!lingers_ && !HasInput(socket_)) return Close();
    if (finishing_) timer_.SetIn(kLingerTimeout);
  }
  if (std::exchange(congested_, false) && !finishing_) handler_->OnDrained();
}

void Connection::OnWritable() {
  writable_.reset();
  if (finishing_) timer_.SetIn(kFlushTimeout);
  if (state_ == State::kConnecting) {
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    error_ = error;
    if (error != 0) return Fail();
    WatchInput();
    if (cipher_) {
      state_ = State::kHandshaking;
      Decrypt({});
    } else {
      state_ = State::kOpen;
      handler_->OnEstablished();
    }
  }
  Flush();
}

// --- Closing -----------------------------------------------------------------------------------

void Connection::EndOutput() {
  if (out_ != Side::kOpen) return;
  out_ = Side::kEnding;
  loop_.Defer(*this);
}

void Connection::Finish() {
  if (finishing_ || state_ == State::kClosed) return;
  Pause(false);
  finishing_ = true;
  timer_.SetIn(out_ == Side::kEnded ? kLingerTimeout : kFlushTimeout);
  EndOutput();
}

void Connection::FinishAsAgreed() {
  // Should the peer send more after all, the reset would drop what the kernel still holds. A small
  // answer leaves at once.
  const bool small = sent_ + output_.size() + plain_.size() < kBulkSize;
  lingers_ = !small || finishing_ || paused_ || !input_.empty();
  Finish();
}

void Connection::Fail() { Close(state_ == State::kOpen ? Ending::kBroken : Ending::kUnreachable); }

void Connection::Close(Ending ending) {
  if (state_ == State::kClosed) return;
  state_ = State::kClosed;
  readable_.Stop();
  writable_.reset();
  timer_.Cancel();
  socket_ = Fd();
  port_ = {};
  // The input stays until destruction: a handler further up the stack may be reading it.
  handler_->OnClosed(ending);
}

std::optional<Connection::Detached> Connection::Detach() {
  if (state_ != State::kOpen || in_ != Side::kOpen || out_ != Side::kOpen || broken_ ||
      !input_.empty() || !flushed()) {
    return std::nullopt;
  }
  SetLowWatermark(0);
  readable_.Stop();
  Detached detached{std::move(socket_), std::move(port_), std::move(cipher_)};
  Close();
  return detached;
}

void Connection::Abort() {
  const linger none = {.l_onoff = 1, .l_linger = 0};
  if (socket_.valid()) setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
  Close(Ending::kBroken);
}

}  // namespace cuttle::io
