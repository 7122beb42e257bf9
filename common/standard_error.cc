#include "common/standard_error.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>

#include "common/log_writer.h"

// Null unless the program has a sanitizer, which ends it without a signal or an exit handler.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());

namespace cuttle {
namespace {

constexpr size_t kMaxQueuedErrorBytes = size_t{1} << 20;
// The capacity of a pipe, so that a read ends where a write did.
constexpr size_t kPipeBytes = size_t{64} << 10;

struct Relay {
  [[nodiscard]] bool HasInput(int timeout_ms) const {
    pollfd wanted = {input, POLLIN};
    return poll(&wanted, 1, timeout_ms) > 0;
  }

  void Run() {
    pthread_setname_np(pthread_self(), "cuttle-stderr");
    std::string buffer(kPipeBytes, '\0');
    while (true) {
      if (!HasInput(-1)) continue;
      moving = true;
      const ssize_t size = read(input, buffer.data(), buffer.size());
      if (size <= 0) return;
      std::string batch = buffer.substr(0, size);
      writer.Write(batch);
      moving = false;
    }
  }

  const int input;
  const int original;
  LogWriter writer{original, kMaxQueuedErrorBytes};
  // Bytes have left the pipe, and may not have reached the writer.
  std::atomic<bool> moving = false;
};

// Never freed, since other threads write until the very end.
Relay* relay = nullptr;

// Safe in a signal handler.
void AwaitLastLines() {
  for (int waited_ms = 0; waited_ms < 1000; waited_ms += 2) {
    if (!relay->HasInput(0) && !relay->moving && relay->writer.idle()) return;
    poll(nullptr, 0, 2);
  }
}

void OnCrash(int signal) {
  AwaitLastLines();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void BufferStandardError() {
  const int original = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  std::array<int, 2> ends = {};
  if (original < 0 || pipe2(ends.data(), O_CLOEXEC) != 0) return;
  dup2(ends[1], STDERR_FILENO);
  close(ends[1]);
  relay = new Relay{ends[0], original};
  std::thread(&Relay::Run, relay).detach();

  std::atexit(AwaitLastLines);
  std::at_quick_exit(AwaitLastLines);
  for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    // A sanitizer has its own handlers.
    struct sigaction current = {};
    sigaction(signal, nullptr, &current);
    if (current.sa_handler == SIG_DFL) std::signal(signal, OnCrash);
  }
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(AwaitLastLines);
}

int OriginalStandardError() { return relay != nullptr ? relay->original : STDERR_FILENO; }
int64_t DroppedLogLines() { return relay != nullptr ? relay->writer.dropped() : 0; }

}  // namespace cuttle
