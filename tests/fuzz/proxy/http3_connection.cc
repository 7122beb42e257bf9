// From a datagram to the backend: dispatcher, QUIC, HTTP/3, exchange. An input is a script for the
// client, in which "@@" and a letter begin each step:
//
//   x BYTES   sends them as a datagram, and X pads that to 1200 bytes
//   c MASK    sends a damaged copy of the next datagram
//   m         changes the client's port
//   n NUMBER  goes to the stream with this number, which is a byte. The first is 0
//   w BYTES   writes them on the stream
//   h LINES   writes a HEADERS frame, with a field for each line "NAME VALUE"
//   b BYTES   writes a DATA frame
//   e, r, t   ends the stream; resets it; asks the gateway to stop sending on it
//   a TEXT    awaits it, at the client or a backend. Only a seed being replayed fails without it
//   d, s      drains the connection; swaps the table
//
// Backends answer each complete request with a 200. The handshake comes before the first step that
// needs it, so c can damage an Initial.

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/crates/crates.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/proxy/forwarded.h"
#include "tests/fuzz/proxy/gateway.h"
#include "tests/fuzz/proxy/quic_client.h"
#include "tests/fuzz/transcript.h"

namespace cuttle::fuzz {
namespace {

// With a length of two bytes, which any input fits.
std::string Http3Frame(char type, std::string_view payload) {
  const size_t size = payload.size();
  return absl::StrCat(
      std::string{type, static_cast<char>(0x40 | size >> 8), static_cast<char>(size)}, payload);
}

std::string Http3Headers(std::string_view lines) {
  std::vector<quiche_h3_header> fields;
  fields.reserve(1);
  for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(line.data());
    const size_t name = std::min(line.find(' '), line.size());
    const size_t value = std::min(name + 1, line.size());
    fields.push_back({bytes, name, bytes + value, line.size() - value});
  }
  std::string block((lines.size() * 3) + 16, '\0');
  block.resize(cuttle_qpack_encode(fields.data(), fields.size(),
                                   reinterpret_cast<uint8_t*>(block.data()), block.size()));
  return Http3Frame(1, block);
}

class Http3Player {
 public:
  explicit Http3Player(Gateway& gateway) : gateway_(gateway), client_(gateway.quic_address()) {}

  void Step(char letter, std::string_view text);
  void Finish();

 private:
  struct Backend {
    io::Fd socket;
    std::string received;
    size_t answered = 0;
  };

  // These return whether anything happened.
  bool ServeBackends();
  bool Turn();
  void Settle() {
    for (int quiet = 0; quiet < 2;) quiet = Turn() ? 0 : quiet + 1;
  }
  void Await(std::string_view text);

  Gateway& gateway_;
  QuicClient client_;
  uint64_t stream_ = 0;
  std::vector<Backend> backends_;
};

bool Http3Player::ServeBackends() {
  bool any = false;
  // A filter's service hangs up.
  while (io::Fd(accept4(gateway_.services().get(), nullptr, nullptr, 0)).valid()) any = true;
  while (true) {
    io::Fd socket(accept4(gateway_.backends().get(), nullptr, nullptr, SOCK_NONBLOCK));
    if (!socket.valid()) break;
    backends_.push_back({std::move(socket)});
  }
  for (Backend& backend : backends_) {
    std::array<char, 4096> buffer;
    const ssize_t size = io::ReceiveSome(backend.socket, buffer);
    if (size <= 0) continue;
    any = true;
    backend.received.append(buffer.data(), size);
    const size_t complete =
        std::ranges::count(ReadHttp1Requests(backend.received).messages, true, &Message::complete);
    for (; backend.answered < complete; ++backend.answered) {
      io::SendSome(backend.socket, "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npong", 0);
    }
  }
  return any;
}

bool Http3Player::Turn() {
  const bool sent = client_.Exchange();
  gateway_.Turn();
  return ServeBackends() || sent;
}

void Http3Player::Await(std::string_view text) {
  const auto has_it = [text](std::string_view received) {
    return absl::StrContains(received, text);
  };
  const io::Time deadline = io::Clock::now() + std::chrono::seconds(60);
  while (replaying && !has_it(client_.received()) &&
         !std::ranges::any_of(backends_, has_it, &Backend::received)) {
    CHECK(io::Clock::now() < deadline) << "nobody received " << absl::CEscape(text);
    Turn();
  }
}

void Http3Player::Step(char letter, std::string_view text) {
  if (letter == 'c') return client_.Damage(text);
  if (letter == 'x') client_.SendDatagram(text);
  if (letter == 'X') client_.SendDatagram(absl::StrCat(text, std::string(1200, '\0')));
  if (!client_.established()) Settle();
  if (letter == 'm') client_.ChangePort();
  if (letter == 'n' && !text.empty()) stream_ = static_cast<uint8_t>(text[0]);
  if (letter == 'w') client_.Write(stream_, text, /*end=*/false);
  if (letter == 'h') client_.Write(stream_, Http3Headers(text), /*end=*/false);
  if (letter == 'b') client_.Write(stream_, Http3Frame(0, text), /*end=*/false);
  if (letter == 'e') client_.Write(stream_, {}, /*end=*/true);
  if (letter == 'r') client_.Shutdown(stream_, QUICHE_SHUTDOWN_WRITE);
  if (letter == 't') client_.Shutdown(stream_, QUICHE_SHUTDOWN_READ);
  if (letter == 'a') Await(absl::StripSuffix(text, "\n"));
  if (letter == 'd') gateway_.Drain();
  if (letter == 's') gateway_.Swap();
  Settle();
}

void Http3Player::Finish() {
  for (const Backend& backend : backends_) {
    // The route to an HTTP/2 backend, which gets no answer here.
    if (backend.received.starts_with("PRI * ")) continue;
    const Transcript requests = ReadHttp1Requests(backend.received);
    CHECK(!requests.malformed) << absl::CEscape(backend.received);
    for (const Message& request : requests.messages) CheckForwardedHead(request, "127.0.0.1");
  }
  const io::Time deadline = io::Clock::now() + std::chrono::seconds(60);
  do {
    CHECK(io::Clock::now() < deadline) << "the gateway does not become idle";
    gateway_.CloseQuicConnections();
    ServeBackends();
    backends_.clear();
    gateway_.Turn();
  } while (!gateway_.idle());
}

void FuzzHttp3Connection(std::string_view script) {
  static Gateway& gateway = *new Gateway;
  Http3Player player(gateway);
  for (const std::string_view step : absl::StrSplit(script, "@@", absl::SkipEmpty())) {
    player.Step(step[0], step.substr(1));
  }
  player.Finish();
}

const bool kHttp3Registered = Register({"http3_connection", FuzzHttp3Connection});

}  // namespace
}  // namespace cuttle::fuzz
