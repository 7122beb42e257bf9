#include "proxy/http/h1/body_reader.h"

#include <algorithm>

#include "absl/log/check.h"

namespace cuttle::h1 {
namespace {

// With its extensions, which are dropped.
constexpr size_t kMaxChunkLine = 1024;

bool TakeToken(std::string_view& text) {
  size_t size = 0;
  while (size < text.size() && http::kTokenChars.Has(text[size])) ++size;
  text.remove_prefix(size);
  return size > 0;
}

bool TakeQuoted(std::string_view& text) {
  if (!text.starts_with('"')) return false;
  for (size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] != '"') continue;
    text.remove_prefix(i + 1);
    return true;
  }
  return false;
}

// With the blanks around it.
bool TakeSeparator(std::string_view& text, char separator) {
  const size_t at = text.find_first_not_of(" \t");
  if (at == std::string_view::npos || text[at] != separator) return false;
  text.remove_prefix(std::min(text.find_first_not_of(" \t", at + 1), text.size()));
  return true;
}

// RFC 9112, section 7.1.1. A parser in front of us might read on past the end of a line that leaves
// a quote open, and so find other chunks than we do.
bool AreExtensions(std::string_view text) {
  while (!text.empty()) {
    if (!TakeSeparator(text, ';') || !TakeToken(text)) return false;
    if (TakeSeparator(text, '=') && !TakeToken(text) && !TakeQuoted(text)) return false;
  }
  return true;
}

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

void BodyReader::HeedConnectionHeader(const http::Headers& head) {
  if (state_ != State::kChunkSize) return;
  per_hop_names_.clear();
  if (const std::optional<ConnectionOptions> options = ParseConnection(head)) {
    per_hop_names_.assign(options->fields.begin(), options->fields.end());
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
  if (digits == 0 || !AreExtensions(line.substr(digits))) return std::nullopt;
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

size_t BodyReader::OfferBulk(io::Connection& from, http::Receiver& receiver) {
  if (state_ == State::kUntilClose) return receiver.OnBulk(from, io::kUnbounded);
  if (state_ != State::kLength) return 0;
  const size_t size = receiver.OnBulk(from, remaining_);
  remaining_ -= size;
  if (remaining_ == 0) state_ = State::kDone;
  return size;
}

void BodyReader::Deliver(const Piece& piece, http::Receiver& receiver) const {
  if (!piece.trailers.empty()) {
    http::Headers trailers;
    CHECK(ParseTrailers(piece.trailers, trailers));
    for (const std::string& name : per_hop_names_) trailers.Remove(name);
    receiver.OnTrailers(trailers);
  } else if (!piece.data.empty() || piece.end) {
    receiver.OnBody(piece.data, piece.end);
  }
}

}  // namespace cuttle::h1
