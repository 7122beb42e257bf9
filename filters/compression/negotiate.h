#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "filters/compression/encoder.h"

namespace cuttle::filters::compression {

// The coding with the highest q-value, and of equals the first offered. Nothing if the client takes
// none of them, or likes "identity" better.
std::optional<Coding> Negotiate(std::string_view accept_encoding, std::span<const Coding> offered);

}  // namespace cuttle::filters::compression
