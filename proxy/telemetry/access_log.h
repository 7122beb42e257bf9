#pragma once

#include <cstdint>
#include <string>

#include "proxy/io/event_loop.h"
#include "proxy/telemetry/log_writer.h"
#include "proxy/telemetry/record.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::telemetry {

// One worker's access log. Lines gather here, and go to the writer a batch at a time.
class AccessLog {
 public:
  enum class Format : uint8_t { kOff, kJson, kText };

  AccessLog(io::EventLoop& loop, LogWriter& writer, Stats& stats)
      : writer_(writer), stats_(stats), timer_(loop, [this] { Flush(); }) {}

  void set_format(Format format) { format_ = format; }
  [[nodiscard]] bool enabled() const { return format_ != Format::kOff; }

  void Add(const Record& record);
  void Flush();

 private:
  std::string_view Now();

  LogWriter& writer_;
  Stats& stats_;
  io::Timer timer_;
  Format format_ = Format::kOff;
  std::string batch_;
  int64_t lines_ = 0;

  // Formatting these costs more than all the rest, and they seldom change.
  int64_t second_ = 0;
  std::string time_;
  io::Address endpoint_;
  std::string endpoint_text_;
};

}  // namespace cuttle::telemetry
