#include "agent/modules/trial_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/memory.h"
#include "cuttle/v1/filter.pb.h"
#include "proxy/filter/validate.h"

namespace cuttle::modules {
namespace {

using namespace std::chrono_literals;

// The child's argv[0]. Its other arguments are the filter folders.
constexpr std::string_view kChildName = "cuttle-trial";
constexpr int kChildSocket = 3;
constexpr auto kStartLimit = 30s;
// How often a busy child's memory is measured.
constexpr auto kTick = 5ms;

bool program_can_be_child = false;

// The child shares the container's limit, and an OOM kill may take the whole container.
size_t MemoryAllowance() {
  constexpr size_t kLeast = size_t{64} << 20;
  constexpr size_t kMost = size_t{512} << 20;
  return std::clamp(DeclaredMemoryLimit().value_or(SIZE_MAX) / 8, kLeast, kMost);
}

// A request is a Filter, or empty to ask whether the child has started. An answer is a status: its
// code in one byte, and its message. Each is sent after its length.
std::string Frame(std::string_view message) {
  const uint32_t length = message.size();
  return absl::StrCat(std::string_view(reinterpret_cast<const char*>(&length), sizeof length),
                      message);
}

std::optional<std::string> Unframe(std::string_view bytes) {
  uint32_t length = 0;
  if (bytes.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  return bytes.size() < length ? std::nullopt : std::optional<std::string>(bytes);
}

// These two return false once the other process has gone.
bool SendSome(int socket, std::string_view& bytes, int flags) {
  const ssize_t count = send(socket, bytes.data(), bytes.size(), flags | MSG_NOSIGNAL);
  if (count < 0) return errno == EINTR || errno == EAGAIN;
  bytes.remove_prefix(count);
  return true;
}

bool ReceiveSome(int socket, std::string& bytes) {
  std::array<char, 16384> buffer;
  const ssize_t count = recv(socket, buffer.data(), buffer.size(), 0);
  if (count <= 0) return count < 0 && errno == EINTR;
  bytes.append(buffer.data(), count);
  return true;
}

// Returns when the parent has gone.
void ServeTrials(const std::vector<std::string>& filter_dirs) {
  for (std::string received; ReceiveSome(kChildSocket, received);) {
    const std::optional<std::string> request = Unframe(received);
    if (!request) continue;
    received.clear();
    v1::Filter filter;
    const absl::Status status = filter.ParseFromString(*request)
                                    ? filter::Validate(filter, filter_dirs)
                                    : absl::InvalidArgumentError("the config is not UTF-8");
    const std::string answer =
        Frame(static_cast<char>(status.code()) + std::string(status.message()));
    for (std::string_view unsent = answer; !unsent.empty();) {
      if (!SendSome(kChildSocket, unsent, 0)) return;
    }
  }
}

}  // namespace

void ServeTrialsIfChild(int argc, char** argv) {
  program_can_be_child = true;
  if (argc == 0 || argv[0] != kChildName) return;
  prctl(PR_SET_NAME, argv[0]);
  // A child that hangs would not notice that its socket has closed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // A core dump would hold the config's secrets.
  prctl(PR_SET_DUMPABLE, 0);
  ServeTrials({argv + 1, argv + argc});
  _exit(0);
}

absl::Status TrialProcess::Try(const v1::Filter& filter, std::chrono::milliseconds limit,
                               const std::stop_token& stop) {
  took_ = {};
  if (!program_can_be_child || filter::IsBuiltIn(filter.id())) {
    return filter::Validate(filter, filter_dirs_);
  }
  const auto blame = [&filter](const absl::Status& fault) {
    return absl::Status(fault.code(),
                        absl::StrCat("filter '", filter.id(), "': ", fault.message()));
  };
  // A module that leaks a little each time is never busy for long enough to be measured.
  if (child_ != 0 && AnonymousMemoryOf(child_) > MemoryAllowance() / 2) Stop();
  while (true) {
    const bool fresh = child_ == 0;
    if (const absl::Status status = fresh ? Start(stop) : absl::OkStatus(); !status.ok()) {
      return blame(absl::UnavailableError(absl::StrCat(
          "no process could be started to try the module in (", status.message(), ")")));
    }
    const absl::StatusOr<std::string> answer = Ask(filter.SerializeAsString(), limit, stop);
    if (answer.ok()) return {static_cast<absl::StatusCode>(answer->front()), answer->substr(1)};
    // An earlier config may have leaked or corrupted memory, so only a fresh child's end counts.
    if (fresh || !absl::IsAborted(answer.status())) {
      return blame({answer.status().code(),
                    absl::StrCat("given this config, the module ", answer.status().message())});
    }
  }
}

absl::Status TrialProcess::Start(const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return absl::ErrnoToStatus(errno, "socketpair");
  }
  std::vector<char*> argv = {const_cast<char*>(kChildName.data())};
  for (const std::string& dir : filter_dirs_) argv.push_back(const_cast<char*>(dir.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], kChildSocket);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }
  pid_t child = 0;
  const int error = posix_spawn(&child, "/proc/self/exe", &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    return absl::ErrnoToStatus(error, "posix_spawn");
  }
  child_ = child;
  socket_ = ends[0];
  // So that loading the program does not count towards a config's time.
  return Ask("", kStartLimit, stop).status();
}

absl::StatusOr<std::string> TrialProcess::Ask(std::string_view request,
                                              std::chrono::milliseconds limit,
                                              const std::stop_token& stop) {
  const std::string frame = Frame(request);
  std::string_view unsent = frame;
  std::string received;
  // Ticks are counted, and no clock is read, so a machine that was paused has not used them up.
  for (auto ticks = limit / kTick; ticks > 0 && !stop.stop_requested();) {
    pollfd wanted{.fd = socket_, .events = static_cast<int16_t>(unsent.empty() ? POLLIN : POLLOUT)};
    if (poll(&wanted, 1, kTick.count()) <= 0) {
      --ticks;
      if (!request.empty()) took_ += kTick;
      if (AnonymousMemoryOf(child_) <= MemoryAllowance()) continue;
      Stop();
      return absl::AbortedError(
          absl::StrCat("took over ", MemoryAllowance() >> 20, " MiB of memory"));
    }
    if (unsent.empty() ? !ReceiveSome(socket_, received)
                       : !SendSome(socket_, unsent, MSG_DONTWAIT)) {
      const int status = Stop();
      return absl::AbortedError(WIFSIGNALED(status)
                                    ? absl::StrCat("crashed with signal ", WTERMSIG(status))
                                    : absl::StrCat("exited with code ", WEXITSTATUS(status)));
    }
    if (std::optional<std::string> answer = Unframe(received); answer && !answer->empty()) {
      return *std::move(answer);
    }
  }
  Stop();
  return absl::DeadlineExceededError(
      absl::StrCat("did not finish within ", std::chrono::duration<double>(limit).count(), " s"));
}

int TrialProcess::Stop() {
  int status = 0;
  if (child_ == 0) return status;
  // One that is already exiting keeps its own status.
  kill(child_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(child_, &status, 0));
  close(socket_);
  child_ = 0;
  return status;
}

}  // namespace cuttle::modules
