#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/http/h1/parser.h"
#include "proxy/http/stream.h"

namespace cuttle::h1 {

// Takes the framing off a body as its bytes come. It copies none of them.
class BodyReader {
 public:
  struct Piece {
    // How much of the input this covers. Zero if more is needed first.
    size_t size = 0;
    std::string_view data;
    // A well-formed trailer section that has fields.
    std::string_view trailers;
    bool end = false;
  };

  void Start(Framing framing, int64_t length);
  // After Start. What the head's Connection header names is dropped from the trailers too.
  void HeedConnectionHeader(const http::Headers& head);

  // Returns nothing if the framing is malformed. The next call starts where the piece ended.
  std::optional<Piece> Read(std::string_view input);

  // Hands a piece to `receiver` as body or as trailers, if it has either or ends the message.
  void Deliver(const Piece& piece, http::Receiver& receiver) const;

  // Offers `receiver` what is left of a body that has no framing in it, and returns how much it
  // took. If that was all, done() is true and the caller must say so.
  size_t OfferBulk(io::Connection& from, http::Receiver& receiver);

  [[nodiscard]] bool done() const { return state_ == State::kDone; }
  [[nodiscard]] bool until_close() const { return state_ == State::kUntilClose; }
  // Whether it is known that no more than `size` bytes remain.
  [[nodiscard]] bool EndsWithin(uint64_t size) const {
    return done() || (state_ == State::kLength && remaining_ <= size);
  }

 private:
  enum class State : uint8_t {
    kDone,
    kLength,
    kUntilClose,
    kChunkSize,
    kChunkData,
    kChunkEnd,
    kTrailers,
  };

  std::optional<Piece> ReadChunkSize(std::string_view input);
  std::optional<Piece> ReadTrailers(std::string_view input);

  uint64_t remaining_ = 0;
  std::vector<std::string> per_hop_names_;
  HeadScanner scanner_;
  State state_ = State::kDone;
};

}  // namespace cuttle::h1
