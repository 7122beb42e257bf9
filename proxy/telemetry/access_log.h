#pragma once

#include <cstdint>
#include <string>

#include "common/log_writer.h"
#include "proxy/io/event_loop.h"
#include "proxy/telemetry/record.h"

namespace cuttle::telemetry {

// One worker's access log. Lines gather here, and go to the writer a batch at a time.
class AccessLog {
 public:
  enum class Format : uint8_t { kOff, kJson, kText };

  // For the writer that all workers share.
  static constexpr size_t kMaxQueuedBytes = size_t{8} << 20;

  AccessLog(io::EventLoop& loop, LogWriter& writer)
      : writer_(writer), timer_(loop, [this] { Flush(); }) {}

  void set_format(Format format) { format_ = format; }
  [[nodiscard]] bool enabled() const { return format_ != Format::kOff; }

  void Add(const Record& record);
  void Flush();

 private:
  std::string_view Now();

  LogWriter& writer_;
  io::Timer timer_;
  Format format_ = Format::kOff;
  std::string batch_;

  // Formatting these costs more than all the rest, and they seldom change.
  int64_t second_ = 0;
  std::string time_;
  io::Address endpoint_;
  std::string endpoint_text_;
};

}  // namespace cuttle::telemetry
