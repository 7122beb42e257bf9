#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace cuttle {

// Writes batches of lines to a descriptor, from a thread of its own. A reader that stalls or a disk
// that is full costs lines, and holds up neither a caller nor the end of the process. Any thread
// may call any method.
class LogWriter {
 public:
  // `fd` must stay open until the process ends. At most `max_queued_bytes` wait for it.
  LogWriter(int fd, size_t max_queued_bytes);
  // Gives what is queued a second to leave.
  ~LogWriter();

  // Leaves `batch` empty.
  void Write(std::string& batch);

  // Whether nothing waits to be written. Safe in a signal handler.
  [[nodiscard]] bool idle() const;

  // Lines that found the queue full, or that the descriptor refused.
  [[nodiscard]] int64_t dropped() const;

 private:
  struct Queue;

  const std::shared_ptr<Queue> queue_;
};

}  // namespace cuttle
