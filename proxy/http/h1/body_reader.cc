#include "proxy/http/h1/body_reader.h"

#include <algorithm>

#include "absl/log/check.h"

namespace cuttle::h1 {
namespace {

// With its extensions, which are dropped.
constexpr size_t kMaxChunkLine = 1024;

}  // namespace

void BodyReader::Start(Framing framing, int64_t length) {
  switch (framing) {
    case Framing::kNone:
      state_ = State::kDone;
      break;
    case Framing::kLength:
      state_ = State::kLength;
      remaining_ = length;
      break;
    case Framing::kChunked:
      state_ = State::kChunkSize;
      break;
    case Framing::kUntilClose:
      state_ = State::kUntilClose;
      break;
  }
}

std::optional<BodyReader::Piece> BodyReader::Read(std::string_view input) {
  switch (state_) {
    case State::kLength:
    case State::kChunkData: {
      const std::string_view data = input.substr(0, remaining_);
      remaining_ -= data.size();
      if (remaining_ == 0) state_ = state_ == State::kLength ? State::kDone : State::kChunkEnd;
      return Piece{.size = data.size(), .data = data, .end = done()};
    }
    case State::kUntilClose:
      return Piece{.size = input.size(), .data = input};
    case State::kChunkSize:
      return ReadChunkSize(input);
    case State::kChunkEnd:
      if (!std::string_view("\r\n").starts_with(input.substr(0, 2))) return std::nullopt;
      if (input.size() < 2) return Piece{};
      state_ = State::kChunkSize;
      return Piece{.size = 2};
    case State::kTrailers:
      return ReadTrailers(input);
    case State::kDone:
      break;
  }
  return Piece{};
}

std::optional<BodyReader::Piece> BodyReader::ReadChunkSize(std::string_view input) {
  input = input.substr(0, kMaxChunkLine);
  const std::string_view line(input.begin(), http::FindControl(input.begin(), input.end()));
  const std::string_view ending = input.substr(line.size(), 2);
  if (!std::string_view("\r\n").starts_with(ending)) return std::nullopt;
  if (ending.size() < 2)
    return input.size() < kMaxChunkLine ? std::optional(Piece{}) : std::nullopt;

  uint64_t size = 0;
  size_t digits = 0;
  for (; digits < line.size() && http::HexValue(line[digits]) >= 0; ++digits) {
    if (size >> 56 != 0) return std::nullopt;
    size = (size * 16) + http::HexValue(line[digits]);
  }
  const std::string_view extensions = line.substr(digits);
  if (digits == 0 || (!extensions.empty() && !http::Trim(extensions).starts_with(';'))) {
    return std::nullopt;
  }
  remaining_ = size;
  state_ = size == 0 ? State::kTrailers : State::kChunkData;
  return Piece{.size = line.size() + 2};
}

std::optional<BodyReader::Piece> BodyReader::ReadTrailers(std::string_view input) {
  const HeadScanner::Result result = scanner_.Scan(input);
  if (result == HeadScanner::Result::kIncomplete) return Piece{};
  if (result != HeadScanner::Result::kComplete) return std::nullopt;
  const std::string_view section = input.substr(0, scanner_.Take());
  http::Headers fields;
  if (!ParseTrailers(section, fields)) return std::nullopt;
  state_ = State::kDone;
  return Piece{.size = section.size(), .trailers = fields.size() > 0 ? section : "", .end = true};
}

void Deliver(const BodyReader::Piece& piece, http::Receiver& receiver) {
  if (!piece.trailers.empty()) {
    http::Headers trailers;
    CHECK(ParseTrailers(piece.trailers, trailers));
    receiver.OnTrailers(trailers);
  } else if (!piece.data.empty() || piece.end) {
    receiver.OnBody(piece.data, piece.end);
  }
}

}  // namespace cuttle::h1
