#include "tests/fuzz/proxy/script.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

constexpr size_t kFillerBytes = 4096;
// Enough to fill a stream's window.
constexpr int kMaxFillers = 128;
// In turns, with a millisecond between them. It is less than any of the proxy's timeouts, which
// would hide a connection that is stuck.
constexpr int kPatience = 1500;

uint8_t TakeByte(std::string_view& bytes) {
  if (bytes.empty()) return 0;
  const uint8_t byte = bytes.front();
  bytes.remove_prefix(1);
  return byte;
}

std::string Frame(uint8_t type, uint8_t flags, uint8_t stream, std::string_view payload) {
  std::string frame;
  for (const size_t byte :
       std::initializer_list<size_t>{payload.size() >> 16, payload.size() >> 8, payload.size(),
                                     type, flags, 0, 0, 0, stream}) {
    frame += static_cast<char>(byte);
  }
  return frame.append(payload);
}

// RFC 7541, sections 5.1 and 5.2.
std::string HpackString(std::string_view text) {
  std::string length(1, static_cast<char>(std::min<size_t>(text.size(), 127)));
  if (text.size() >= 127) {
    size_t rest = text.size() - 127;
    for (; rest >= 128; rest /= 128) length += static_cast<char>(rest | 128);
    length += static_cast<char>(rest);
  }
  return length.append(text);
}

std::string HpackBlock(std::string_view lines) {
  std::string block;
  for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> field =
        absl::StrSplit(line, absl::MaxSplits(' ', 1));
    block += '\0';
    absl::StrAppend(&block, HpackString(field.first), HpackString(field.second));
  }
  return block;
}

struct Peer : Conversation {
  // Returns whether any byte moved.
  bool Move() {
    const size_t before = flushed + received.size();
    if (flushed < sent.size()) {
      const ssize_t size =
          send(socket.get(), &sent[flushed], sent.size() - flushed, MSG_NOSIGNAL | MSG_DONTWAIT);
      flushed += std::max<ssize_t>(size, 0);
    }
    if (half_closed && flushed == sent.size() && !std::exchange(shut, true)) {
      shutdown(socket.get(), SHUT_WR);
    }
    static std::array<char, 1 << 16> buffer;
    if (reading) {
      const ssize_t size = recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
      received.append(buffer.data(), std::max<ssize_t>(size, 0));
    }
    return flushed + received.size() != before;
  }

  void Write(std::string_view bytes) {
    if (!half_closed && socket.valid()) sent += bytes;
  }

  // Looks only past what it found last.
  bool Find(std::string_view text) {
    const size_t at = received.find(text, found);
    if (at == std::string::npos) return false;
    found = at + text.size();
    return true;
  }

  // A reset leaves no port in TIME_WAIT.
  void Close() {
    const linger none = {.l_onoff = 1, .l_linger = 0};
    setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &none, sizeof none);
    socket = io::Fd();
  }

  io::Fd socket;
  size_t flushed = 0;
  size_t found = 0;
  bool reading = true;
  bool shut = false;
};

class Player {
 public:
  explicit Player(Gateway& gateway) : gateway_(gateway) { client_.socket = gateway.Connect(); }

  void Step(char letter, std::string_view rest) {
    switch (letter) {
      case 'a':
      case 'A':
        return Await(letter == 'A', absl::StripSuffix(rest, "\n"));
      case 'N':
        if (++current_ >= backends_.size()) current_ = 0;
        return;
      case 'd':
        gateway_.Drain();
        break;
      case 's':
        // It is slow, and a third shows nothing new.
        if (++swaps_ <= 2) gateway_.Swap();
        break;
      case '&':
        held_ = !held_;
        break;
      default:
        if (absl::ascii_islower(letter)) Act(letter, rest, client_);
        if (absl::ascii_isupper(letter) && !backends_.empty()) {
          Act(absl::ascii_tolower(letter), rest, backends_[current_]);
        }
    }
    Settle();
  }

  Outcome Finish() && {
    held_ = false;
    client_.reading = true;
    for (Peer& backend : backends_) backend.reading = true;
    Settle();
    Outcome outcome{client_, {backends_.begin(), backends_.end()}};

    client_.Close();
    const bool idle = Eventually([this] {
      bool open = false;
      for (Peer& backend : backends_) {
        open |= backend.socket.valid();
        if (backend.socket.valid()) backend.Close();
      }
      return !open && gateway_.idle();
    });
    CHECK(idle) << "a connection or a request has outlived all its sockets";
    return outcome;
  }

 private:
  void Act(char letter, std::string_view rest, Peer& peer) {
    if (letter == 'w') {
      peer.Write(rest);
    } else if (letter == 'f' || letter == 'h') {
      const uint8_t type = letter == 'h' ? 1 : TakeByte(rest);
      const uint8_t flags = TakeByte(rest);
      const uint8_t stream = TakeByte(rest);
      peer.Write(Frame(type, flags, stream, letter == 'h' ? HpackBlock(rest) : std::string(rest)));
    } else if (letter == 'x') {
      const int count = TakeByte(rest);
      const uint8_t stream = TakeByte(rest);
      for (int i = 0; i < count && fillers_ < kMaxFillers; ++i) {
        // They differ, so that a change of order shows.
        const std::string filler(kFillerBytes, static_cast<char>('a' + (fillers_++ % 26)));
        peer.Write(stream == 0 ? filler : Frame(0, 0, stream, filler));
      }
    } else if (letter == 'p') {
      peer.reading = !peer.reading;
    } else if (letter == 'e') {
      peer.half_closed |= peer.socket.valid();
    } else if (letter == 'r') {
      peer.Close();
    }
  }

  void Await(bool backend, std::string_view text) {
    const auto has_come = [&] {
      if (!backend) return client_.Find(text);
      for (size_t i = backends_.size(); i-- > 0;) {
        if (!backends_[i].socket.valid() || !backends_[i].Find(text)) continue;
        current_ = i;
        return true;
      }
      return false;
    };
    if (has_come() || !replaying) return;
    CHECK(Eventually(has_come)) << "no '" << absl::CEscape(text) << "'. The client has '"
                                << absl::CEscape(client_.received.substr(0, 2000)) << "'";
  }

  // Returns whether there was any.
  bool Accept() {
    std::array<pollfd, 2> listeners = {pollfd{gateway_.backends().get(), POLLIN},
                                       pollfd{gateway_.services().get(), POLLIN}};
    if (poll(listeners.data(), listeners.size(), 0) <= 0) return false;
    for (const pollfd& listener : listeners) {
      io::Fd socket(accept(listener.fd, nullptr, nullptr));
      if (!socket.valid()) continue;
      current_ = backends_.size();
      backends_.emplace_back().socket = std::move(socket);
      backends_.back().service = listener.fd == gateway_.services().get();
    }
    return true;
  }

  // Until a whole turn has moved nothing. What waits for a timer goes on at a later step.
  void Settle() {
    for (int quiet = 0; quiet < 2;) {
      bool moved = Accept();
      moved |= client_.socket.valid() && client_.Move();
      for (Peer& backend : backends_) moved |= backend.socket.valid() && backend.Move();
      if (held_) return;
      quiet = moved ? 0 : quiet + 1;
      if (quiet < 2) gateway_.Turn();
    }
  }

  bool Eventually(absl::FunctionRef<bool()> condition) {
    for (int turn = 0; turn < kPatience; ++turn) {
      if (condition()) return true;
      if (turn > 3) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      Settle();
    }
    return false;
  }

  Gateway& gateway_;
  Peer client_;
  std::deque<Peer> backends_;
  size_t current_ = 0;
  int fillers_ = 0;
  int swaps_ = 0;
  bool held_ = false;
};

}  // namespace

Outcome Play(std::string_view script, Gateway& gateway) {
  Player player(gateway);
  for (const std::string_view step : absl::StrSplit(script, "@@", absl::SkipEmpty())) {
    player.Step(step.front(), step.substr(1));
  }
  return std::move(player).Finish();
}

}  // namespace cuttle::fuzz
