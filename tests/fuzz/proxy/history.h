#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cuttle/v1/discovery.pb.h"

// An input as the messages of an agent's stream: Updates in Protobuf's text format, with a line
// "---" between them.
namespace cuttle::fuzz {

using History = std::vector<v1::Update>;

// Leaves out those that could not have come over the wire.
History ParseHistory(std::string_view text);

// Changes one field, or repeats or removes a resource in another update.
std::string MutateHistory(std::string_view text, uint32_t seed);

// The values of the string fields whose names hold `word`.
std::vector<std::string> StringsOf(const History& history, std::string_view word);

}  // namespace cuttle::fuzz
