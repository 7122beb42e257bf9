#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "proxy/io/buffer.h"
#include "proxy/io/cipher.h"
#include "proxy/io/event_loop.h"
#include "proxy/io/socket.h"

namespace cuttle::io {

// How much a sender may have queued before it counts as congested.
inline constexpr size_t kCongestionMark = size_t{64} << 10;

// The size of one read: as a rule, and where memory matters more than system calls.
inline constexpr size_t kLargeWindow = size_t{64} << 10;
inline constexpr size_t kSmallWindow = size_t{16} << 10;

inline constexpr uint64_t kUnbounded = UINT64_MAX;

// A TCP connection, with or without TLS, on one thread.
//
// Input is read into the loop's scratch space and lent to the handler; only what that leaves is
// copied. Output gathers until the end of the loop's pass and leaves in one system call. So a
// request and its answer cost one read and one write here, and an idle connection has no buffer.
//
// Only Close and Abort call the handler before they return. Its owner must not be destroyed inside
// a callback: use EventLoop::Dispose.
class Connection final : private Task {
 public:
  enum class Ending : uint8_t {
    kDone,            // Both sides finished, or we chose to close.
    kBroken,          // Reset, or a TLS error after the handshake.
    kUnreachable,     // The TCP connection or the handshake failed.
    kOutOfResources,  // No socket could be made.
  };

  class Handler {
   public:
    // Returns how many bytes it took. The rest is offered again at once if it took some, and
    // otherwise when more has come or a pause ends. `data` is valid only during the call.
    virtual size_t OnData(std::string_view data) = 0;
    // Input is coming in large pieces, in plain text. The handler may have another connection
    // SpliceFrom this one, and returns how many bytes that took. With none, they come by OnData.
    virtual size_t OnBulk() { return 0; }
    // The peer will send no more. It may still be reading.
    virtual void OnEnd() = 0;
    // It has connected and finished its handshake.
    virtual void OnEstablished() {}
    // It is no longer congested.
    virtual void OnDrained() {}
    virtual void OnDeadline() = 0;
    // The last call.
    virtual void OnClosed(Ending ending) = 0;

   protected:
    ~Handler() = default;
  };

  // An open connection that is on no loop. It may pass to another thread.
  struct Detached {
    Fd socket;
    PortLease port;
    std::unique_ptr<Cipher> cipher;
  };

  Connection(EventLoop& loop, Handler& handler) : Connection(loop) { set_handler(handler); }
  // It must have a handler before it is adopted or connected.
  explicit Connection(EventLoop& loop);

  // Call one of these three, once. `preamble` goes out first and is never encrypted. `ttl` is as
  // for Dial.
  void Adopt(Fd accepted);
  void Attach(Detached detached);
  void Connect(const Address& address, std::unique_ptr<Cipher> cipher,
               std::string_view preamble = {}, int ttl = 0);

  // All input that the handler has not taken is the beginning of a handshake.
  void StartTls(std::unique_ptr<Cipher> cipher);

  void set_handler(Handler& handler) { handler_ = &handler; }
  void SetDeadline(Duration from_now);
  void ClearDeadline() { timer_.Cancel(); }

  // While paused, the handler gets neither OnData nor OnEnd.
  void Pause(bool paused);
  // Reads at most this much at a time. While memory is short, the limit is kSmallWindow.
  void LimitReads(size_t size) { read_limit_ = size; }

  void Write(std::string_view data);
  // For encoders: fill up to `size` bytes, then say how many.
  char* Reserve(size_t size) { return staging().Reserve(size); }
  void Commit(size_t size);
  // As Write of both, but a large `data` goes to the kernel at once instead of being copied.
  void WriteBulk(std::string_view data, std::string_view suffix = {});
  // Only from `from`'s OnBulk. As WriteBulk of up to `most` bytes of its input, which never enter
  // this process. Returns how many, which is none whenever that cannot be done. `most` is
  // what the peer still owes, or kUnbounded.
  size_t SpliceFrom(Connection& from, uint64_t most);

  // Half-closes, after what has been written. The connection closes when the peer has ended too.
  void EndOutput();
  // Ends the output and drops the input until the peer closes. Closing with input unread would
  // send a reset, which can make the peer lose our last answer.
  void Finish();
  // As Finish, for a peer that has said that it will send no more: closes without waiting for it.
  void FinishAsAgreed();
  // Closes now, dropping what has not been written.
  void Close(Ending ending = Ending::kDone);
  // Closes with a reset, so that the peer cannot take what it has for the whole.
  void Abort();
  // As Close, but hands the socket over. Does nothing if anything is under way in either direction.
  std::optional<Detached> Detach();

  [[nodiscard]] EventLoop& loop() const { return loop_; }
  [[nodiscard]] const Fd& socket() const { return socket_; }
  [[nodiscard]] bool established() const { return state_ == State::kOpen; }
  [[nodiscard]] bool paused() const { return paused_; }
  // Whether the writer should stop until OnDrained. True while connecting.
  [[nodiscard]] bool congested() const { return congested_; }
  [[nodiscard]] bool flushed() const { return output_.empty() && plain_.empty(); }
  // Whether the input ended without TLS's close_notify, so that its tail may have been cut off.
  [[nodiscard]] bool truncated() const { return truncated_; }
  // The errno of the system call that failed, or zero.
  [[nodiscard]] int error() const { return error_; }
  // How many bytes the kernel has taken.
  [[nodiscard]] uint64_t sent() const { return sent_; }
  // The memory of its buffers, and of the kernel's if it is stalled. That may cost a system call.
  [[nodiscard]] size_t held() const;

 private:
  enum class State : uint8_t { kConnecting, kHandshaking, kOpen, kClosed };
  enum class Side : uint8_t { kOpen, kEnding, kEnded };
  // How the last piece came. Small messages never pay for an attempt to splice.
  enum class Input : uint8_t { kSmall, kLarge, kSpliced };

  Buffer& staging() { return cipher_ ? plain_ : output_; }

  void Run() override;
  void OnReadable();
  void OnWritable();
  void OnTimer();

  void WatchInput();
  bool Splice();
  void SetLowWatermark(uint64_t owed);
  void Receive(std::string_view received);
  void Decrypt(std::string_view received);
  size_t Offer(std::string_view data);
  void OfferInput();
  void Queued();
  void Encrypt(std::string_view plain);
  void WatchOutput();
  void Flush();
  void Send(std::string_view data, std::string_view suffix);
  void Fail();

  EventLoop& loop_;
  Handler* handler_ = nullptr;
  Fd socket_;
  State state_ = State::kConnecting;
  // Ending: the peer's end has arrived, and the handler has not been told.
  Side in_ = Side::kOpen;
  // Ending: ours waits for the output to leave.
  Side out_ = Side::kOpen;
  Input input_kind_ = Input::kSmall;
  Ending dial_failure_ = Ending::kDone;
  bool paused_ = false;
  bool resumed_ = false;
  bool congested_ = false;
  bool finishing_ = false;
  bool lingers_ = true;
  // A write or a splice has met an error, so a read will see only the end.
  bool broken_ = false;
  bool truncated_ = false;
  bool input_is_handshake_ = false;
  uint8_t error_ = 0;
  PortLease port_;
  uint32_t read_limit_ = kLargeWindow;
  // How much input the kernel gathers before it tells us.
  int low_watermark_ = 1;
  uint64_t sent_ = 0;

  Buffer input_;
  Buffer output_;
  Buffer plain_;  // Output that is still to be encrypted.
  std::unique_ptr<Cipher> cipher_;

  Watch readable_;
  // Only while connecting, or while the kernel refuses output. Idle connections do without.
  std::unique_ptr<Watch> writable_;
  Timer timer_;
  std::unique_ptr<Timer> low_watermark_timer_;
};

// What speaks a protocol on a connection that a client opened.
class Session : public Connection::Handler {
 public:
  class Owner {
   public:
    // The session has nothing left to do, and its connection is closed.
    virtual void OnSessionEnded() = 0;

   protected:
    ~Owner() = default;
  };

  virtual ~Session() = default;

  // Asks the client to go elsewhere, without failing what it has begun.
  virtual void Drain() = 0;
  // Ends everything now, and tells the owner.
  virtual void Terminate() = 0;
  // Since when closing would fail no request, or kNever.
  [[nodiscard]] virtual Time idle_since() const = 0;
  // The memory that it and its connection hold, but for what the streams of requests account for.
  [[nodiscard]] virtual size_t overhead() const = 0;
};

}  // namespace cuttle::io
