#pragma once

#include <memory>
#include <string>

namespace cuttle::telemetry {

// Writes batches of lines to standard output, from a thread of its own. A reader that stalls costs
// lines, and holds up neither a worker nor the end of the process.
class LogWriter {
 public:
  static constexpr size_t kMaxQueuedBytes = size_t{8} << 20;

  LogWriter();
  // Gives what is queued a second to leave.
  ~LogWriter();

  // Any thread may call it. Leaves `batch` empty. False if there was no room for it.
  bool Write(std::string& batch);

 private:
  struct Queue;

  const std::shared_ptr<Queue> queue_;
};

}  // namespace cuttle::telemetry
