#include "proxy/http/h3/control.h"

#include <endian.h>

#include <array>
#include <initializer_list>
#include <string>
#include <utility>

#include "proxy/http/h3/qpack.h"
#include "proxy/io/connection.h"

namespace cuttle::h3 {
namespace {

// The first one-way stream of a server.
constexpr uint64_t kOwnStream = 3;

// The types of stream. QPACK's two follow.
constexpr uint64_t kControlStream = 0;
constexpr uint64_t kPushStream = 1;

constexpr uint64_t kMaxFieldSectionSize = 6;
constexpr uint64_t kEnableConnectProtocol = 8;

std::string Varints(std::initializer_list<uint64_t> values) {
  std::string bytes;
  for (const uint64_t value : values) {
    const uint64_t longest = htobe64(uint64_t{3} << 62 | value);
    bytes.append(reinterpret_cast<const char*>(&longest), sizeof longest);
  }
  return bytes;
}

// HTTP/2's settings that HTTP/3 lacks.
bool IsReservedSetting(uint64_t id) { return id == 0 || (id >= 2 && id <= 5); }

}  // namespace

Control::Control(quic::Connection& connection) : connection_(connection) {
  output_.Append(std::string(1, kControlStream));
  AppendFrame(FrameType::kSettings,
              Varints({kMaxFieldSectionSize, kMaxSectionBytes, kEnableConnectProtocol, 1}),
              output_);
}

void Control::SendGoAway(uint64_t first_refused) {
  AppendFrame(FrameType::kGoAway, Varints({first_refused}), output_);
  connection_.FlushSoon();
}

std::optional<Error> Control::Write() {
  if (output_.empty()) return std::nullopt;
  const ssize_t taken = connection_.Write(kOwnStream, output_.view(), /*end=*/false);
  if (taken < 0) return Error::kClosedCriticalStream;
  output_.Consume(taken);
  return std::nullopt;
}

std::optional<Error> Control::Read(uint64_t id) {
  using State = quic::Connection::Input::State;
  Incoming& stream = incoming_[id];
  while (true) {
    const quic::Connection::Input input = connection_.Read(id, io::kSmallWindow);
    if (const std::optional<Error> error = OnBytes(stream, input.data)) return error;
    if (input.state == State::kWaiting) return std::nullopt;
    if (input.state == State::kOpen) continue;
    if (stream.type.value_or(UINT64_MAX) < opened_.size()) return Error::kClosedCriticalStream;
    incoming_.erase(id);
    return std::nullopt;
  }
}

std::optional<Error> Control::OnBytes(Incoming& stream, std::string_view input) {
  if (!stream.type) {
    stream.type = stream.reader.Take(input);
    if (stream.type && *stream.type < opened_.size()) {
      if (stream.type == kPushStream || opened_[*stream.type]) return Error::kStreamCreation;
      opened_[*stream.type] = true;
    }
  }
  if (stream.type != kControlStream) return std::nullopt;
  while (const std::optional<FrameReader::Piece> piece = frames_.Take(input)) {
    if (const std::optional<Error> error = OnFrame(*piece)) return error;
  }
  return std::nullopt;
}

std::optional<Error> Control::OnFrame(const FrameReader::Piece& piece) {
  if (!has_settings_) {
    return piece.type == FrameType::kSettings ? OnSettings(piece) : Error::kMissingSettings;
  }
  if (piece.type == FrameType::kCancelPush) return Error::kId;
  if (IsKnown(piece.type) && piece.type != FrameType::kGoAway &&
      piece.type != FrameType::kMaxPushId) {
    return Error::kFrameUnexpected;
  }
  return std::nullopt;
}

std::optional<Error> Control::OnSettings(const FrameReader::Piece& piece) {
  std::string_view input = piece.payload;
  while (const std::optional<uint64_t> number = setting_.Take(input)) {
    if (!awaits_value_ && IsReservedSetting(*number)) return Error::kSettings;
    awaits_value_ = !awaits_value_;
  }
  if (piece.last && (awaits_value_ || setting_.partial())) return Error::kFrame;
  has_settings_ = piece.last;
  return std::nullopt;
}

}  // namespace cuttle::h3
