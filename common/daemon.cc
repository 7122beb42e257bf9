#include "common/daemon.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <thread>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "common/control_port.h"
#include "common/process.h"

namespace cuttle {
namespace {

// After a handover, for the answers to the last datagrams, probes and Inspect calls.
constexpr std::chrono::seconds kLeastDrain(1);

const char* NotifySocket() { return std::getenv("NOTIFY_SOCKET"); }

// sd_notify(3) is one datagram, which is no reason to load libsystemd.
void NotifySystemd(std::string_view state) {
  if (NotifySocket() == nullptr) return;
  sockaddr_un address = {.sun_family = AF_UNIX};
  const size_t length =
      std::string_view(NotifySocket()).copy(address.sun_path, sizeof(address.sun_path));
  if (address.sun_path[0] == '@') address.sun_path[0] = '\0';
  const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (sendto(fd, state.data(), state.size(), 0, reinterpret_cast<const sockaddr*>(&address),
             offsetof(sockaddr_un, sun_path) + length) < 0) {
    PLOG(WARNING) << "cannot notify systemd at " << NotifySocket();
  }
  close(fd);
}

void LogFailedRestart(const absl::Status& why) {
  LOG(ERROR) << "not restarted, so this process keeps serving: " << why.message();
}

// Null on failure.
std::unique_ptr<handover::Successor> StartSuccessor(const Daemon& daemon) {
  absl::StatusOr<std::unique_ptr<handover::Successor>> started;
  daemon.with_sockets([&started](handover::Sockets sockets) {
    sockets.merge(ControlPort::All());
    started = handover::Successor::Start(sockets);
  });
  if (!started.ok()) {
    LogFailedRestart(started.status());
    return nullptr;
  }
  LOG(INFO) << "restarting as process " << (*started)->pid();
  return *std::move(started);
}

// systemd learns how the successor ended only by reaping it, which it can once we have gone.
void ExitIfFails(pid_t successor) {
  siginfo_t end = {};
  if (TEMP_FAILURE_RETRY(waitid(P_PID, successor, &end, WEXITED | WNOWAIT)) != 0) return;
  // It was stopped, or replaced in its turn.
  if (end.si_code == CLD_EXITED && end.si_status == 0) return;
  LOG(ERROR) << "process " << successor
             << " died after it took over, so this one exits without finishing its drain";
  std::quick_exit(EXIT_FAILURE);
}

void GiveWay(const Daemon& daemon, pid_t successor) {
  ControlPort::ReleaseAll();
  // From the main process, which is the only one that systemd listens to.
  NotifySystemd(absl::StrCat("MAINPID=", successor, "\nREADY=1"));
  LOG(INFO) << "process " << successor << " has taken over; draining";
  std::thread(ExitIfFails, successor).detach();
  // systemd sends its SIGTERM to every process of the unit.
  ExitOnSecondTermination();
  const auto earliest = std::chrono::steady_clock::now() + kLeastDrain;
  daemon.drain(/*replaced=*/true);
  std::this_thread::sleep_until(earliest);
}

}  // namespace

absl::Status RunDaemon(const Daemon& daemon) {
  bool awaited = handover::Pending() || NotifySocket() != nullptr;
  std::unique_ptr<handover::Successor> successor;
  while (true) {
    // It is read first, since a server starts and becomes ready in one step.
    const bool started = daemon.started();
    if (awaited && daemon.ready()) {
      awaited = false;
      handover::Pending() ? handover::Confirm() : NotifySystemd("READY=1");
    } else if (started && handover::Pending()) {
      const std::string obstacle = daemon.obstacle();
      daemon.drain(/*replaced=*/true);
      return absl::FailedPreconditionError(absl::StrCat("cannot take over: ", obstacle));
    }

    if (const absl::StatusOr<bool> confirmed = successor ? successor->Poll() : false;
        !confirmed.ok()) {
      LogFailedRestart(confirmed.status());
      successor.reset();
    } else if (*confirmed) {
      GiveWay(daemon, successor->pid());
      return absl::OkStatus();
    }

    const int signal = NextSignal(/*briefly=*/awaited || successor != nullptr);
    if (signal == SIGTERM || signal == SIGINT) break;
    if (signal == SIGHUP) {
      LOG(INFO) << "reloading on SIGHUP";
      daemon.reload();
    } else if (signal == SIGUSR2 && (successor || handover::Pending())) {
      LOG(WARNING) << "SIGUSR2 is ignored, since a restart is under way";
    } else if (signal == SIGUSR2) {
      successor = StartSuccessor(daemon);
    }
  }

  successor.reset();
  ExitOnTermination();
  if (!handover::Pending()) NotifySystemd("STOPPING=1");
  LOG(INFO) << "draining; a second signal exits at once";
  daemon.drain(/*replaced=*/handover::Pending());
  return absl::OkStatus();
}

}  // namespace cuttle
