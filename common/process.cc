#include "common/process.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <span>

#include "absl/log/log.h"
#include "common/handover.h"
#include "common/logging.h"

namespace cuttle {
namespace {

constexpr std::array kHeldSignals = {SIGTERM, SIGINT, SIGHUP, SIGUSR2};
constexpr std::array kTerminationSignals = {SIGTERM, SIGINT};

sigset_t SetOf(std::span<const int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

void Release(std::span<const int> signals, void (*handler)(int)) {
  for (const int signal : signals) std::signal(signal, handler);
  const sigset_t set = SetOf(signals);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

// The default action would do, were it not that process 1 of a container has none.
void ExitNow(int signal) { _exit(128 + signal); }

void ExitNextTime(int /*signal*/) {
  for (const int signal : kTerminationSignals) std::signal(signal, ExitNow);
}

}  // namespace

void InitProcess() {
  InitLogging();
  handover::Init();

  const sigset_t signals = SetOf(kHeldSignals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }

  const char* directory = std::getenv("BUILD_WORKING_DIRECTORY");
  if (directory != nullptr && chdir(directory) != 0) {
    PLOG(WARNING) << "relative paths do not start at " << directory;
  }
}

int NextSignal(bool briefly) {
  constexpr timespec kBrief = {.tv_nsec = 10'000'000};
  const sigset_t signals = SetOf(kHeldSignals);
  return sigtimedwait(&signals, nullptr, briefly ? &kBrief : nullptr);
}

void ExitOnTermination() { Release(kTerminationSignals, ExitNow); }
void ExitOnSecondTermination() { Release(kTerminationSignals, ExitNextTime); }

void ExitOnAnySignal() {
  constexpr std::array kOthers = {SIGHUP, SIGUSR2};
  ExitOnTermination();
  // As they were inherited, so that nohup works.
  const sigset_t others = SetOf(kOthers);
  pthread_sigmask(SIG_UNBLOCK, &others, nullptr);
}

std::vector<char*> CStrings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace cuttle
