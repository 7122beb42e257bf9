#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"

// The names of what can run short, and of what the proxy then does.
namespace cuttle::telemetry {

struct Stats;

enum class Resource : uint8_t { kMemory, kDescriptors, kPorts, kConnections, kCpu };
inline constexpr auto kResourceNames =
    std::to_array<std::string_view>({"memory", "descriptors", "ports", "connections", "cpu"});

enum class OverloadAction : uint8_t { kShrinkWindows, kSkipFilter, kRefuse, kShed };
inline constexpr auto kOverloadActionNames =
    std::to_array<std::string_view>({"shrink_windows", "skip_filter", "refuse", "shed"});

// Counts the action. For each resource and action it also logs at most one line in ten seconds,
// and only then calls `describe`, for a phrase such as "refused a request from 10.0.0.1".
void NoteOverload(Stats& stats, Resource resource, OverloadAction action,
                  absl::FunctionRef<std::string()> describe);

}  // namespace cuttle::telemetry
