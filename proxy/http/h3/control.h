#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "proxy/http/h3/frames.h"
#include "proxy/quic/connection.h"

namespace cuttle::h3 {

// A connection's one-way streams (RFC 9114, section 6.2): our control stream, and all of the
// client's. Without push and QPACK's table, nothing that the client says there changes what we do,
// so it is only checked.
class Control {
 public:
  explicit Control(quic::Connection& connection);

  void SendGoAway(uint64_t first_refused);

  // These are called while the connection is being flushed. They return the error that ends it.
  [[nodiscard]] std::optional<Error> Read(uint64_t id);
  [[nodiscard]] std::optional<Error> Write();

 private:
  struct Incoming {
    VarintReader reader;
    std::optional<uint64_t> type;
  };

  std::optional<Error> OnBytes(Incoming& stream, std::string_view input);
  std::optional<Error> OnFrame(const FrameReader::Piece& piece);
  std::optional<Error> OnSettings(const FrameReader::Piece& piece);

  quic::Connection& connection_;
  io::Buffer output_;
  absl::flat_hash_map<uint64_t, Incoming> incoming_;
  // The types of stream of which there may be only one.
  std::bitset<4> opened_;
  FrameReader frames_;
  bool has_settings_ = false;
  VarintReader setting_;
  bool awaits_value_ = false;
};

}  // namespace cuttle::h3
