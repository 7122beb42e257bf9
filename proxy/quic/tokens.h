#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "proxy/io/address.h"
#include "proxy/io/event_loop.h"

// What we give clients and later recognize without having stored it: connection IDs, and the tokens
// of Retry and of stateless resets. Their keys last as long as the process. Any thread may call
// these functions.
namespace cuttle::quic {

using ConnectionId = std::array<uint8_t, 16>;
using ResetToken = std::array<uint8_t, 16>;

// What a connection ID stands for.
struct Destination {
  friend bool operator==(const Destination&, const Destination&) = default;

  uint16_t worker = 0;
  // The connection's, on that worker. It has 48 bits.
  uint64_t number = 0;
};

// One block of AES, as in QUIC-LB, so that an observer cannot link a connection's IDs.
ConnectionId EncodeId(Destination destination, uint32_t sequence);
// Nothing for an ID that this process did not make.
std::optional<Destination> DecodeId(std::span<const uint8_t> id);

ResetToken ResetTokenFor(std::span<const uint8_t> id);

// Proves that `client` received our Retry, which told it to replace `original_id` with `id`.
std::vector<uint8_t> MakeRetryToken(const io::Address& client, std::span<const uint8_t> id,
                                    std::span<const uint8_t> original_id, io::Time now);
// The original ID, within `token`. Nothing if the token is not ours, is another's, or is old.
std::optional<std::span<const uint8_t>> CheckRetryToken(std::span<const uint8_t> token,
                                                        const io::Address& client,
                                                        std::span<const uint8_t> id, io::Time now);

void FillRandomly(std::span<uint8_t> bytes);

}  // namespace cuttle::quic
