#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace cuttle {

// Sends Abseil's LOG to standard error, one line an entry. Control characters are escaped, so a
// user's text cannot forge a line. Call it once, before any thread starts.
void InitLogging();

// `level` is debug (which shows VLOG(1)), info, warn or error. Any thread may call it.
absl::Status SetLogLevel(std::string_view level);

// With `json`, each line is an object of "time", "level" and "message". Any thread may call it.
void SetJsonLogs(bool json);

}  // namespace cuttle
