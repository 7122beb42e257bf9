#include "common/process.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "absl/log/log.h"
#include "common/logging.h"

namespace cuttle {
namespace {

sigset_t TerminationSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

// The default action would do, were it not that process 1 of a container has none.
void ExitNow(int signal) { _exit(128 + signal); }

}  // namespace

void InitProcess() {
  InitLogging();

  const sigset_t signals = TerminationSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGTERM, ExitNow);
  std::signal(SIGINT, ExitNow);
  std::signal(SIGPIPE, SIG_IGN);

  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }

  const char* directory = std::getenv("BUILD_WORKING_DIRECTORY");
  if (directory != nullptr && chdir(directory) != 0) {
    PLOG(WARNING) << "relative paths do not start at " << directory;
  }
}

void WaitForTermination() {
  const sigset_t signals = TerminationSignals();
  int signal = 0;
  sigwait(&signals, &signal);
  ExitOnTermination();
}

void ExitOnTermination() {
  const sigset_t signals = TerminationSignals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace cuttle
