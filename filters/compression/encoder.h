#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace cuttle::filters::compression {

enum class Coding : uint8_t { kBrotli, kZstd, kGzip };

// As HTTP spells them, in the order of the enum.
inline constexpr std::array<std::string_view, 3> kCodingNames = {"br", "zstd", "gzip"};

constexpr std::string_view Name(Coding coding) { return kCodingNames[static_cast<size_t>(coding)]; }

// Compresses one body. Its window is small, as there is one for each response in flight.
class Encoder {
 public:
  // The most to encode at once. More would keep the worker longer, and grow Brotli's buffers.
  static constexpr size_t kMaxPiece = 32 << 10;

  // About what an encoder holds once it is at work.
  static size_t MemoryOf(Coding coding, int level);
  // `level` is from 1 to 9. Null if there is no memory.
  static std::unique_ptr<Encoder> Create(Coding coding, int level);

  Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  virtual ~Encoder() = default;

  // Appends to `out` all that a client needs to decode `piece`: nothing is held back.
  [[nodiscard]] virtual bool Encode(std::string_view piece, bool last, std::string& out) = 0;
};

}  // namespace cuttle::filters::compression
