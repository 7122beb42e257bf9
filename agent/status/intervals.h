#pragma once

#include <chrono>

// What the three writers share.
namespace cuttle::status {

inline constexpr std::chrono::seconds kRetryInterval{5};
// How often a replica with something to write asks whether it leads.
inline constexpr std::chrono::milliseconds kStandbyInterval{250};
inline constexpr std::chrono::seconds kRequestTimeout{15};

}  // namespace cuttle::status
