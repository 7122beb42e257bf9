#include "common/log_writer.h"

#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

namespace cuttle {
namespace {

// The whole lines at the start of `text` that a pipe takes without letting another writer between
// them, or else its first line. The other log, or another process, may share the pipe.
std::string_view AtomicPiece(std::string_view text) {
  size_t end = text.substr(0, PIPE_BUF).rfind('\n');
  if (end == std::string_view::npos) end = text.find('\n');
  return end == std::string_view::npos ? text : text.substr(0, end + 1);
}

}  // namespace

struct LogWriter::Queue {
  Queue(int fd, size_t max_bytes) : fd(fd), max_bytes(max_bytes) {}

  void Run() {
    pthread_setname_np(pthread_self(), "cuttle-log");
    struct stat info = {};
    is_file = fstat(fd, &info) == 0 && S_ISREG(info.st_mode);
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return closed || !batches.empty(); });
      if (batches.empty()) return;
      std::string batch = std::move(batches.front());
      batches.pop_front();
      lock.unlock();
      Send(batch);
      lock.lock();
      bytes -= batch.capacity();
      batch.clear();
      spare = std::move(batch);
      changed.notify_all();
    }
  }

  void Send(std::string_view text) {
    // What is left of a line that a full disk cut short must not spoil the next one.
    if (cut_short && write(fd, "\n", 1) == 1) cut_short = mid_line = false;
    while (!text.empty() && !cut_short) {
      const std::string_view piece = is_file ? text : AtomicPiece(text);
      const ssize_t written = write(fd, piece.data(), piece.size());
      if (written > 0) {
        mid_line = text[written - 1] != '\n';
        text.remove_prefix(written);
      } else if (errno == EAGAIN) {
        pollfd output = {fd, POLLOUT};
        poll(&output, 1, -1);
      } else if (errno != EINTR) {
        cut_short = mid_line;
        break;
      }
    }
    Drop(text);
  }

  void Drop(std::string_view text) { dropped += std::ranges::count(text, '\n'); }

  const int fd;
  const size_t max_bytes;
  std::atomic<int64_t> dropped = 0;

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> batches;
  // The memory of these, and of the one that is being written.
  std::atomic<size_t> bytes = 0;
  // An empty batch, for its memory.
  std::string spare;
  bool started = false;
  bool closed = false;

  // The writing thread's.
  bool is_file = false;
  bool mid_line = false;
  bool cut_short = false;
};

LogWriter::LogWriter(int fd, size_t max_queued_bytes)
    : queue_(std::make_shared<Queue>(fd, max_queued_bytes)) {}

LogWriter::~LogWriter() {
  std::unique_lock lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
  queue_->changed.wait_for(lock, std::chrono::seconds(1), [this] { return idle(); });
}

void LogWriter::Write(std::string& batch) {
  std::unique_lock lock(queue_->mutex);
  if (queue_->bytes + batch.capacity() > queue_->max_bytes) {
    lock.unlock();
    queue_->Drop(batch);
    return batch.clear();
  }
  // It cannot be joined, since nothing interrupts a write to a full pipe.
  if (!std::exchange(queue_->started, true))
    std::thread([queue = queue_] { queue->Run(); }).detach();
  queue_->bytes += batch.capacity();
  queue_->batches.push_back(std::exchange(batch, std::exchange(queue_->spare, {})));
  queue_->changed.notify_all();
}

bool LogWriter::idle() const { return queue_->bytes == 0; }
int64_t LogWriter::dropped() const { return queue_->dropped; }

}  // namespace cuttle
