#include "proxy/telemetry/log_writer.h"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

namespace cuttle::telemetry {
namespace {

void WriteAll(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd output = {STDOUT_FILENO, POLLOUT};
      poll(&output, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace

struct LogWriter::Queue {
  void Run() {
    pthread_setname_np(pthread_self(), "cuttle-log");
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return closed || !batches.empty(); });
      if (batches.empty()) return;
      std::string batch = std::move(batches.front());
      batches.pop_front();
      lock.unlock();
      WriteAll(batch);
      lock.lock();
      bytes -= batch.capacity();
      batch.clear();
      spare = std::move(batch);
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> batches;
  // The memory of these, and of the one that is being written.
  size_t bytes = 0;
  // An empty batch, for its memory.
  std::string spare;
  bool started = false;
  bool closed = false;
};

LogWriter::LogWriter() : queue_(std::make_shared<Queue>()) {}

LogWriter::~LogWriter() {
  std::unique_lock lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
  queue_->changed.wait_for(lock, std::chrono::seconds(1), [this] { return queue_->bytes == 0; });
}

bool LogWriter::Write(std::string& batch) {
  const std::scoped_lock lock(queue_->mutex);
  if (queue_->bytes + batch.capacity() > kMaxQueuedBytes) {
    batch.clear();
    return false;
  }
  // It cannot be joined, since nothing interrupts a write to a full pipe.
  if (!std::exchange(queue_->started, true))
    std::thread([queue = queue_] { queue->Run(); }).detach();
  queue_->bytes += batch.capacity();
  queue_->batches.push_back(std::exchange(batch, std::exchange(queue_->spare, {})));
  queue_->changed.notify_all();
  return true;
}

}  // namespace cuttle::telemetry
