#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "proxy/io/buffer.h"

// The frames of HTTP/3 (RFC 9114, section 7), without any I/O.
namespace cuttle::h3 {

enum class FrameType : uint64_t {
  kData = 0,
  kHeaders = 1,
  kCancelPush = 3,
  kSettings = 4,
  kGoAway = 7,
  kMaxPushId = 13,
};

// Whether RFC 9114 defines or forbids it. Frames of any other type are skipped.
constexpr bool IsKnown(FrameType type) {
  return static_cast<uint64_t>(type) <= 9 || type == FrameType::kMaxPushId;
}

// RFC 9114, section 8.1, and RFC 9204, section 6.
enum class Error : uint16_t {
  kNone = 0x100,
  kInternal = 0x102,
  kStreamCreation = 0x103,
  kClosedCriticalStream = 0x104,
  kFrameUnexpected = 0x105,
  kFrame = 0x106,
  kExcessiveLoad = 0x107,
  kId = 0x108,
  kSettings = 0x109,
  kMissingSettings = 0x10a,
  kRejected = 0x10b,
  kCancelled = 0x10c,
  kIncomplete = 0x10d,
  kMalformed = 0x10e,
  kDecompression = 0x200,
};

// Reads QUIC's variable-length integers, however their bytes are split.
class VarintReader {
 public:
  // Nothing if `input` ends first.
  std::optional<uint64_t> Take(std::string_view& input);
  [[nodiscard]] bool partial() const { return left_ > 0; }

 private:
  uint64_t value_ = 0;
  int left_ = 0;
};

// Splits a stream into pieces of frames. It copies nothing.
class FrameReader {
 public:
  struct Piece {
    FrameType type;
    // Of the whole payload.
    uint64_t length;
    std::string_view payload;
    bool first;
    bool last;
  };

  // Nothing once `input` is used up.
  std::optional<Piece> Take(std::string_view& input);
  [[nodiscard]] bool partial() const { return type_.has_value() || varint_.partial(); }

 private:
  VarintReader varint_;
  std::optional<uint64_t> type_;
  std::optional<uint64_t> length_;
  uint64_t left_ = 0;
};

// The type, and a length that always takes four bytes, so that it can be filled in last.
inline constexpr size_t kFrameHeaderSize = 5;
void WriteFrameHeader(char* out, FrameType type, size_t length);
void AppendFrame(FrameType type, std::string_view payload, io::Buffer& output);

}  // namespace cuttle::h3
