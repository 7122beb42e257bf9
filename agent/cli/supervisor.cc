#include "agent/cli/supervisor.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <thread>
#include <vector>

#include "absl/log/log.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "common/backoff.h"
#include "common/memory.h"
#include "common/standard_error.h"
#include "curl/curl.h"

namespace cuttle::cli {
namespace {

using namespace std::chrono_literals;

constexpr char kRestartsVariable[] = "CUTTLE_AGENT_RESTARTS";

// Returns once `url` has not answered 200 for `patience`, or on a stop.
void WatchLiveness(const std::string& url, std::chrono::seconds patience,
                   const std::stop_token& stop) {
  const std::unique_ptr<CURL, void (*)(CURL*)> probe(curl_easy_init(), curl_easy_cleanup);
  const curl_write_callback discard = [](char*, size_t, size_t size, void*) { return size; };
  curl_easy_setopt(probe.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(probe.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(probe.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(probe.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(probe.get(), CURLOPT_TIMEOUT, std::min(patience, 5s).count());
  curl_easy_setopt(probe.get(), CURLOPT_WRITEFUNCTION, discard);
  auto answered = std::chrono::steady_clock::now();
  while (SleepFor(1s, stop)) {
    const auto asked = std::chrono::steady_clock::now();
    if (curl_easy_perform(probe.get()) == CURLE_OK) answered = asked;
    if (asked - answered >= patience) return;
  }
}

class Supervisor {
 public:
  Supervisor(const SupervisorOptions& options, const std::string& admin, char** argv)
      : patience_(options.liveness_seconds),
        livez_(absl::StrCat("http://", admin.starts_with(':') ? "127.0.0.1" : "", admin, "/livez")),
        argv_(argv) {
    sigemptyset(&signals_);
    // SIGUSR2 is only swallowed: an agent that replaced itself would be taken for dead.
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR2}) sigaddset(&signals_, signal);
  }

  int Run() {
    Backoff backoff(100ms, 10s);
    for (int restarts = 0; !stopping_; ++restarts) {
      const auto began = std::chrono::steady_clock::now();
      if (const absl::StatusOr<pid_t> agent = Spawn(restarts); agent.ok()) {
        const int status = Watch(*agent);
        if (stopping_) return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        LOG(ERROR) << "the agent "
                   << (WIFSIGNALED(status) ? absl::StrCat("died of signal ", WTERMSIG(status))
                                           : absl::StrCat("exited with ", WEXITSTATUS(status)))
                   << ", and is started again. Proxies keep their last snapshot meanwhile.";
      } else {
        LOG(ERROR) << agent.status().message();
      }
      if (std::chrono::steady_clock::now() - began > 1min) backoff.Reset();
      AwaitSignal(backoff.Next());
    }
    return 0;
  }

 private:
  [[nodiscard]] absl::StatusOr<pid_t> Spawn(int restarts) const {
    std::string count = absl::StrCat(kRestartsVariable, "=", restarts);
    std::vector<char*> environment = {count.data()};
    for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
    environment.push_back(nullptr);
    // The agent buffers its own log, and counts what it drops.
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, OriginalStandardError(), STDERR_FILENO);
    pid_t agent = 0;
    const int error =
        posix_spawn(&agent, program_.c_str(), &actions, nullptr, argv_, environment.data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) return absl::ErrnoToStatus(error, "cannot start the agent");
    return agent;
  }

  // Returns the agent's wait status once it has ended.
  int Watch(pid_t agent) {
    std::atomic<bool> stuck = false;
    const std::jthread prober([&](const std::stop_token& stop) {
      WatchLiveness(livez_, patience_, stop);
      stuck = true;
    });
    for (bool killed = false;;) {
      // As a container's first process, this also reaps the agent's orphans.
      int status = 0;
      for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == agent) return status;
      }
      const size_t used = AnonymousMemoryOf(agent);
      if (!killed && (stuck || used > memory_allowance_)) {
        killed = kill(agent, SIGKILL) == 0;
        LOG(ERROR) << "killing the agent, which "
                   << (stuck ? absl::StrCat("has not answered ", livez_, " for ", patience_.count(),
                                            " s")
                             : absl::StrCat("holds ", used >> 20,
                                            " MiB, over 90 % of its memory limit. Raise that"));
      }
      if (const int signal = AwaitSignal(TimeToFill(used)); signal > 0 && signal != SIGUSR2) {
        kill(agent, signal);
      }
    }
  }

  // The least time in which an agent could use up its allowance, within bounds.
  [[nodiscard]] std::chrono::milliseconds TimeToFill(size_t used) const {
    constexpr size_t kBytesPerMillisecond = size_t{4} << 20;
    const size_t room = memory_allowance_ - std::min(used, memory_allowance_);
    return std::chrono::milliseconds(std::clamp<size_t>(room / kBytesPerMillisecond, 5, 100));
  }

  // Returns -1 if none came.
  int AwaitSignal(std::chrono::milliseconds most) {
    const timespec timeout = absl::ToTimespec(absl::FromChrono(most));
    const int signal = sigtimedwait(&signals_, nullptr, &timeout);
    stopping_ |= signal == SIGTERM || signal == SIGINT;
    return signal;
  }

  const std::chrono::seconds patience_;
  const std::string livez_;
  char** const argv_;
  const std::filesystem::path program_ = std::filesystem::read_symlink("/proc/self/exe");
  // Under cgroup v2 the kernel's OOM killer takes every process of a container, so we act first.
  const size_t memory_allowance_ = DeclaredMemoryLimit().value_or(SIZE_MAX) / 10 * 9;
  sigset_t signals_{};
  bool stopping_ = false;
};

}  // namespace

int Supervise(const SupervisorOptions& options, const std::string& admin, char** argv) {
  BufferStandardError();
  return Supervisor(options, admin, argv).Run();
}

std::optional<int> JoinSupervisor() {
  const char* const text = std::getenv(kRestartsVariable);
  int restarts = 0;
  if (text == nullptr || !absl::SimpleAtoi(text, &restarts)) return std::nullopt;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return restarts;
}

}  // namespace cuttle::cli
