#include "common/logging.h"

#include <atomic>
#include <cstdio>
#include <string>

#include "absl/base/no_destructor.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "common/json.h"
#include "common/text.h"

namespace cuttle {
namespace {

std::atomic<bool> json_logs = false;

std::string_view LevelName(const absl::LogEntry& entry) {
  if (entry.verbosity() > 0) return "debug";
  switch (entry.log_severity()) {
    case absl::LogSeverity::kInfo:
      return "info";
    case absl::LogSeverity::kWarning:
      return "warn";
    default:
      return "error";
  }
}

class StandardErrorSink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    // Abseil prints these itself, with a stack trace.
    if (entry.log_severity() == absl::LogSeverity::kFatal) return;
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", entry.timestamp(), absl::UTCTimeZone());
    const std::string line =
        json_logs ? absl::StrFormat(R"({"time":"%s","level":"%s","message":%s}%c)", time,
                                    LevelName(entry),
                                    json::Dump(json::String(entry.text_message())), '\n')
                  : absl::StrFormat("%s %-5s %s\n", time, LevelName(entry),
                                    Printable(entry.text_message()));
    std::fwrite(line.data(), 1, line.size(), stderr);
  }
};

}  // namespace

void InitLogging() {
  static absl::NoDestructor<StandardErrorSink> sink;
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(sink.get());
}

absl::Status SetLogLevel(std::string_view level) {
  if (level == "trace") level = "debug";
  if (level == "debug" || level == "info") {
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfo);
  } else if (level == "warn") {
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kWarning);
  } else if (level == "error") {
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kError);
  } else {
    return absl::InvalidArgumentError(
        absl::StrFormat("'%s' is not a log level. Use debug, info, warn or error.", level));
  }
  absl::SetGlobalVLogLevel(level == "debug" ? 1 : 0);
  return absl::OkStatus();
}

void SetJsonLogs(bool json) { json_logs = json; }

}  // namespace cuttle
