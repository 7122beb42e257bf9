#include "filters/compression/encoder.h"

#define ZLIB_CONST
#include <brotli/encode.h>
#include <zlib.h>
#include <zstd.h>

namespace cuttle::filters::compression {
namespace {

using Chunk = std::array<char, 16384>;

class Gzip final : public Encoder {
 public:
  ~Gzip() override { deflateEnd(&stream_); }

  bool Start(int level) {
    constexpr int kWithGzipHeader = 16;
    constexpr int kMemoryLevel = 8;
    return deflateInit2(&stream_, level, Z_DEFLATED, MAX_WBITS + kWithGzipHeader, kMemoryLevel,
                        Z_DEFAULT_STRATEGY) == Z_OK;
  }

  bool Encode(std::string_view piece, bool last, std::string& out) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream_.avail_in = piece.size();
    Chunk chunk;
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(chunk.data());
      stream_.avail_out = chunk.size();
      if (deflate(&stream_, last ? Z_FINISH : Z_SYNC_FLUSH) == Z_STREAM_ERROR) return false;
      out.append(chunk.data(), chunk.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
    return true;
  }

 private:
  z_stream stream_ = {};
};

class Brotli final : public Encoder {
 public:
  ~Brotli() override { BrotliEncoderDestroyInstance(state_); }

  bool Start(int level) {
    // With any larger window, the higher levels take hash tables of up to 32 MiB.
    constexpr int kWindowBits = 16;
    return state_ != nullptr && BrotliEncoderSetParameter(state_, BROTLI_PARAM_QUALITY, level) &&
           BrotliEncoderSetParameter(state_, BROTLI_PARAM_LGWIN, kWindowBits);
  }

  bool Encode(std::string_view piece, bool last, std::string& out) override {
    const auto* next = reinterpret_cast<const uint8_t*>(piece.data());
    size_t left = piece.size();
    const auto operation = last ? BROTLI_OPERATION_FINISH : BROTLI_OPERATION_FLUSH;
    // A call that makes no output has flushed, or finished, all that there was.
    size_t size = 0;
    do {
      size_t no_room = 0;
      if (!BrotliEncoderCompressStream(state_, operation, &left, &next, &no_room, nullptr,
                                       nullptr)) {
        return false;
      }
      size = 0;
      const uint8_t* const output = BrotliEncoderTakeOutput(state_, &size);
      if (size > 0) out.append(reinterpret_cast<const char*>(output), size);
    } while (left > 0 || size > 0);
    return true;
  }

 private:
  BrotliEncoderState* state_ = BrotliEncoderCreateInstance(nullptr, nullptr, nullptr);
};

class Zstd final : public Encoder {
 public:
  ~Zstd() override { ZSTD_freeCCtx(context_); }

  bool Start(int level) {
    constexpr int kWindowBits = 16;
    return context_ != nullptr && Set(ZSTD_c_compressionLevel, level) &&
           Set(ZSTD_c_windowLog, kWindowBits) && Set(ZSTD_c_hashLog, kWindowBits - 1) &&
           Set(ZSTD_c_chainLog, kWindowBits - 1);
  }

  bool Encode(std::string_view piece, bool last, std::string& out) override {
    ZSTD_inBuffer input{piece.data(), piece.size(), 0};
    Chunk chunk;
    size_t left = 0;
    do {
      ZSTD_outBuffer output{chunk.data(), chunk.size(), 0};
      left = ZSTD_compressStream2(context_, &output, &input, last ? ZSTD_e_end : ZSTD_e_flush);
      if (ZSTD_isError(left) != 0) return false;
      out.append(chunk.data(), output.pos);
    } while (left > 0);
    return true;
  }

 private:
  bool Set(ZSTD_cParameter parameter, int value) {
    return ZSTD_isError(ZSTD_CCtx_setParameter(context_, parameter, value)) == 0;
  }

  ZSTD_CCtx* context_ = ZSTD_createCCtx();
};

template <typename Kind>
std::unique_ptr<Encoder> Started(int level) {
  auto encoder = std::make_unique<Kind>();
  if (!encoder->Start(level)) return nullptr;
  return encoder;
}

}  // namespace

// Measured on text. Brotli and zstd allocate only with the first piece, too late to be asked.
size_t Encoder::MemoryOf(Coding coding, int level) {
  constexpr auto kBrotliKiB =
      std::to_array<size_t>({160, 680, 680, 1200, 1200, 1200, 1200, 1200, 1950});
  if (coding == Coding::kBrotli) return kBrotliKiB[level - 1] << 10;
  return size_t{coding == Coding::kZstd ? 620U : 270U} << 10;
}

std::unique_ptr<Encoder> Encoder::Create(Coding coding, int level) {
  switch (coding) {
    case Coding::kBrotli:
      return Started<Brotli>(level);
    case Coding::kZstd:
      return Started<Zstd>(level);
    case Coding::kGzip:
      return Started<Gzip>(level);
  }
  return nullptr;
}

}  // namespace cuttle::filters::compression
