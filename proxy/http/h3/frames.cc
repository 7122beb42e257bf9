#include "proxy/http/h3/frames.h"

#include <netinet/in.h>

#include <cstring>

namespace cuttle::h3 {

std::optional<uint64_t> VarintReader::Take(std::string_view& input) {
  while (!input.empty()) {
    const auto byte = static_cast<uint8_t>(input.front());
    input.remove_prefix(1);
    if (left_ == 0) {
      left_ = 1 << (byte >> 6);
      value_ = byte & 0x3f;
    } else {
      value_ = value_ << 8 | byte;
    }
    if (--left_ == 0) return value_;
  }
  return std::nullopt;
}

std::optional<FrameReader::Piece> FrameReader::Take(std::string_view& input) {
  if (input.empty()) return std::nullopt;
  if (!type_) type_ = varint_.Take(input);
  const bool first = !length_;
  if (first) length_ = varint_.Take(input);
  if (!type_ || !length_) return std::nullopt;
  if (first) left_ = *length_;
  const std::string_view payload = input.substr(0, left_);
  input.remove_prefix(payload.size());
  left_ -= payload.size();
  const Piece piece{static_cast<FrameType>(*type_), *length_, payload, first, left_ == 0};
  if (piece.last) type_ = length_ = std::nullopt;
  return piece;
}

void WriteFrameHeader(char* out, FrameType type, size_t length) {
  out[0] = static_cast<char>(type);
  const uint32_t varint = htonl(0x8000'0000 | length);
  std::memcpy(out + 1, &varint, sizeof varint);
}

void AppendFrame(FrameType type, std::string_view payload, io::Buffer& output) {
  char* const out = output.Reserve(kFrameHeaderSize + payload.size());
  WriteFrameHeader(out, type, payload.size());
  payload.copy(out + kFrameHeaderSize, payload.size());
  output.Commit(kFrameHeaderSize + payload.size());
}

}  // namespace cuttle::h3
