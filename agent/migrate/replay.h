#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/migrate/access_log.h"
#include "agent/migrate/assessment.h"

namespace cuttle::migrate {

// Requests that fit none of this many groups are only counted.
inline constexpr size_t kMaxReplayGroups = 1000;

struct Replay {
  // Requests that change in the same way.
  struct Group {
    // Why we cannot be sure that they change. Empty if we are.
    std::string doubt;
    // Empty if it is not known.
    std::string host;
    std::string before;
    std::string after;
    // Whose rule they would get. It may be empty.
    std::string source;

    uint64_t count = 0;
    // Of the first. The query is left out, as it may hold a secret.
    uint64_t line = 0;
    std::string example;
  };

  uint64_t same = 0;
  uint64_t different = 0;
  uint64_t unsure = 0;
  // Lines that are no request in the log's format.
  uint64_t passed_over = 0;
  // The sure ones first, and then the largest.
  std::vector<Group> groups;
  uint64_t ungrouped = 0;
};

// Compares each request of the log with what the assessment's plan would make of it. Its memory
// does not grow with the log.
absl::StatusOr<Replay> ReplayLog(const std::string& path, const LogFormat& format,
                                 const Assessment& assessment, const Estate& estate);

}  // namespace cuttle::migrate
