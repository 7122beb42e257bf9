#include "common/handover.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/file.h"
#include "common/process.h"
#include "common/standard_error.h"

namespace cuttle::handover {
namespace {

constexpr const char* kVariable = "CUTTLE_HANDOVER";
constexpr std::chrono::seconds kLongestStart(60);

struct Inheritance {
  // As it was executed, with its symbolic links, since an upgrade may repoint those.
  std::filesystem::path program;
  std::mutex mutex;
  int confirmation = -1;
  Sockets sockets;
};

Inheritance& TheInheritance() {
  static absl::NoDestructor<Inheritance> inheritance;
  return *inheritance;
}

int NewEvent(bool raised) {
  const int event = eventfd(raised ? 1 : 0, EFD_CLOEXEC);
  PCHECK(event >= 0);
  return event;
}

// The child keeps our signal mask, so a signal that comes while it loads waits for it.
absl::StatusOr<pid_t> Spawn(int confirmation, const Sockets& sockets) {
  ABSL_ASSIGN_OR_RETURN(const std::string command, ReadFile("/proc/self/cmdline"));
  std::vector<std::string> arguments = absl::StrSplit(command, '\0');
  arguments.pop_back();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  // Before glibc 2.29 a copy onto itself keeps close-on-exec, so each goes by way of descriptor 2.
  const auto pass = [&files](int fd) {
    posix_spawn_file_actions_adddup2(&files, fd, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, fd);
    return fd;
  };
  std::vector<std::string> environment = {absl::StrCat(kVariable, "=", pass(confirmation))};
  for (const auto& [name, fd] : sockets)
    absl::StrAppend(environment.data(), " ", name, "=", pass(fd));
  posix_spawn_file_actions_adddup2(&files, OriginalStandardError(), STDERR_FILENO);
  for (char** variable = environ; *variable != nullptr; ++variable) {
    environment.emplace_back(*variable);
  }

  const std::filesystem::path& program = TheInheritance().program;
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &files, nullptr, CStrings(arguments).data(),
                                CStrings(environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return absl::ErrnoToStatus(error, absl::StrCat("cannot run ", program.native()));
  return pid;
}

}  // namespace

void Init() {
  Inheritance& inheritance = TheInheritance();
  std::error_code error;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const executed = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  inheritance.program = std::filesystem::absolute(executed, error);

  const char* const list = std::getenv(kVariable);
  if (list == nullptr) return;
  for (const std::string_view entry : absl::StrSplit(list, ' ')) {
    const size_t equals = entry.find('=');
    int fd = -1;
    if (!absl::SimpleAtoi(entry.substr(equals + 1), &fd) || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0) {
      continue;
    }
    if (equals == std::string_view::npos) {
      inheritance.confirmation = fd;
    } else {
      inheritance.sockets.emplace(entry.substr(0, equals), fd);
    }
  }
  unsetenv(kVariable);
}

bool Pending() {
  const std::scoped_lock lock(TheInheritance().mutex);
  return TheInheritance().confirmation >= 0;
}

bool Offers(const std::string& name) {
  const std::scoped_lock lock(TheInheritance().mutex);
  return TheInheritance().sockets.contains(name);
}

std::vector<int> Take(const std::string& name) {
  const std::scoped_lock lock(TheInheritance().mutex);
  std::vector<int> taken;
  while (const auto node = TheInheritance().sockets.extract(name)) taken.push_back(node.mapped());
  return taken;
}

void Confirm() {
  eventfd_write(TookOverEvent(), 1);
  Inheritance& inheritance = TheInheritance();
  const std::scoped_lock lock(inheritance.mutex);
  for (const auto& [name, fd] : std::exchange(inheritance.sockets, {})) close(fd);
  // If the old process has died meanwhile, this one simply goes on.
  std::ignore = write(inheritance.confirmation, "\n", 1);
  close(std::exchange(inheritance.confirmation, -1));
}

int TookOverEvent() {
  static const int event = NewEvent(!Pending());
  return event;
}

int HandedOverEvent() {
  static const int event = NewEvent(false);
  return event;
}

absl::StatusOr<std::unique_ptr<Successor>> Successor::Start(const Sockets& sockets) {
  if (getpid() == 1) {
    return absl::FailedPreconditionError(
        "this is process 1, whose exit would end the container. Replace the container instead");
  }
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return absl::ErrnoToStatus(errno, "pipe");
  const absl::StatusOr<pid_t> pid = Spawn(ends[1], sockets);
  close(ends[1]);
  if (pid.ok()) return std::unique_ptr<Successor>(new Successor(*pid, ends[0]));
  close(ends[0]);
  return pid.status();
}

Successor::~Successor() {
  if (starting_) kill(pid_, SIGTERM);
  close(confirmation_);
}

absl::StatusOr<bool> Successor::Poll() {
  starting_ = false;
  if (int status = 0; waitpid(pid_, &status, WNOHANG) != 0) {
    return absl::AbortedError(
        WIFEXITED(status) ? absl::StrCat("process ", pid_, " exited with ", WEXITSTATUS(status),
                                         ". Its lines above say why")
                          : absl::StrCat("process ", pid_, " died: ", strsignal(WTERMSIG(status))));
  }
  if (char byte = 0; read(confirmation_, &byte, 1) == 1) {
    eventfd_write(HandedOverEvent(), 1);
    return true;
  }
  if (std::chrono::steady_clock::now() - began_ > kLongestStart) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
    return absl::DeadlineExceededError(
        absl::StrCat("process ", pid_, " was not ready within ", kLongestStart.count(),
                     " s, and was killed. Its lines above say what it waited for"));
  }
  starting_ = true;
  return false;
}

}  // namespace cuttle::handover
