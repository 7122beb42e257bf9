#include "common/logging.h"

#include <atomic>
#include <cstdio>
#include <string>

#include "absl/base/no_destructor.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "re2/re2.h"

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

std::string TextEscaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&out, "\\x%02x", c);
    } else {
      out += c;
    }
  }
  return out;
}

// A reader drops a line that is not UTF-8, so a stray byte becomes U+FFFD.
std::string JsonEscaped(std::string_view text) {
  static constexpr LazyRE2 kWideCharacter = {
      R"(([\xC2-\xDF]|(?:\xE0[\xA0-\xBF]|[\xE1-\xEC\xEE\xEF][\x80-\xBF]|\xED[\x80-\x9F])|)"
      R"((?:\xF0[\x90-\xBF]|[\xF1-\xF3][\x80-\xBF]|\xF4[\x80-\x8F])[\x80-\xBF])[\x80-\xBF])",
      RE2::Latin1};
  std::string out;
  while (!text.empty()) {
    const char* start = text.data();
    if (!absl::ascii_isascii(*start) && RE2::Consume(&text, *kWideCharacter)) {
      out.append(start, text.data());
      continue;
    }
    text.remove_prefix(1);
    if (!absl::ascii_isascii(*start)) {
      out += "\\ufffd";
    } else if (absl::ascii_iscntrl(*start)) {
      absl::StrAppendFormat(&out, "\\u%04x", *start);
    } else {
      if (*start == '"' || *start == '\\') out += '\\';
      out += *start;
    }
  }
  return out;
}

class StandardErrorSink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    // Abseil prints these itself, with a stack trace.
    if (entry.log_severity() == absl::LogSeverity::kFatal) return;
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", entry.timestamp(), absl::UTCTimeZone());
    const std::string line =
        json_logs ? absl::StrFormat(R"({"time":"%s","level":"%s","message":"%s"}%c)", time,
                                    LevelName(entry), JsonEscaped(entry.text_message()), '\n')
                  : absl::StrFormat("%s %-5s %s\n", time, LevelName(entry),
                                    TextEscaped(entry.text_message()));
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
