#include "agent/kube/credentials.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/model/document.h"
#include "common/file.h"
#include "common/process.h"

namespace cuttle::kube {
namespace {

using namespace std::chrono_literals;

constexpr absl::Duration kRereadInterval = absl::Minutes(1);
// However many requests fail, a plugin runs no more often than this.
constexpr absl::Duration kMinPluginInterval = absl::Seconds(1);
constexpr auto kPluginTimeout = 30s;
constexpr size_t kMaxPluginOutput = size_t{1} << 20;

absl::StatusOr<pid_t> Spawn(const ExecPlugin& plugin, int output) {
  std::vector<std::string> arguments = plugin.arguments;
  std::vector<std::string> environment = plugin.environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view ours = *variable;
    const std::string_view name = ours.substr(0, ours.find('=') + 1);
    if (std::ranges::none_of(plugin.environment, [name](auto& v) { return v.starts_with(name); })) {
      environment.emplace_back(ours);
    }
  }

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  // It must not inherit the signals that we hold back or ignore.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front().c_str(), &files, &attributes,
                                 CStrings(arguments).data(), CStrings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  return absl::UnavailableError(absl::StrCat(absl::ErrnoToStatus(error, "cannot be run").message(),
                                             plugin.install_hint.empty() ? "" : ". ",
                                             plugin.install_hint));
}

// Returns what it printed. Its standard error is ours.
absl::StatusOr<std::string> RunPlugin(const ExecPlugin& plugin, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "cannot be run");
  const absl::Cleanup closer = [&ends] { close(ends[0]); };
  const absl::StatusOr<pid_t> child = Spawn(plugin, ends[1]);
  close(ends[1]);
  if (!child.ok()) return child.status();

  const auto deadline = std::chrono::steady_clock::now() + kPluginTimeout;
  std::string output;
  pollfd readable{.fd = ends[0], .events = POLLIN};
  int outcome = 0;
  // The pipe need not close when the plugin exits: it may have left a helper running.
  for (bool exited = false;;) {
    if (poll(&readable, 1, exited ? 0 : 20) > 0) {
      std::array<char, 4096> buffer;
      const ssize_t count = read(readable.fd, buffer.data(), buffer.size());
      if (count > 0) output.append(buffer.data(), count);
      if (count == 0) readable.fd = -1;
    } else if (exited) {
      break;
    } else {
      exited = waitpid(*child, &outcome, WNOHANG) != 0;
    }
    if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline ||
        output.size() > kMaxPluginOutput) {
      if (!exited && kill(*child, SIGKILL) == 0) waitpid(*child, nullptr, 0);
      return absl::DeadlineExceededError("did not finish within 30 s and 1 MiB");
    }
  }
  if (!WIFEXITED(outcome)) return absl::UnavailableError("was ended by a signal");
  if (WEXITSTATUS(outcome) == 0) return output;
  return absl::UnavailableError(absl::StrCat("exited with status ", WEXITSTATUS(outcome)));
}

absl::StatusOr<Credentials> AskPlugin(const ExecPlugin& plugin, const std::stop_token& stop,
                                      absl::Time& expiry) {
  ABSL_ASSIGN_OR_RETURN(const std::string output, RunPlugin(plugin, stop));
  // No message quotes the output, which may hold a secret.
  const model::Node answer = model::ParseJson(output).value_or(model::Node());
  const model::Node& status = answer["status"];
  Credentials credentials{.token = status["token"].text,
                          .certificate = status["clientCertificateData"].text,
                          .key = status["clientKeyData"].text};
  if (credentials.token.empty() && (credentials.certificate.empty() || credentials.key.empty())) {
    return absl::UnavailableError("printed no ExecCredential with a token or a certificate");
  }
  if (!absl::ParseTime(absl::RFC3339_full, status["expirationTimestamp"].text, &expiry, nullptr)) {
    expiry = absl::InfiniteFuture();
  }
  return credentials;
}

absl::Status Read(const Material& material, std::string& out) {
  if (material.file.empty()) {
    out = material.data;
    return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(out, ReadTextFile(material.file));
  if (std::ranges::all_of(out, absl::ascii_isspace)) {
    return absl::UnavailableError(material.file.native() + " is empty");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Credentials>> CredentialCache::Get(
    absl::Time now, const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  if (absl::AbsDuration(now - read_at_) >= kRereadInterval ||
      (config_.exec && now >= issued_until_)) {
    // While a file is being replaced, what we have is likely still good.
    if (absl::Status status = Refresh(now, stop); !status.ok() && !current_) return status;
  }
  return current_;
}

void CredentialCache::Distrust(const std::shared_ptr<const Credentials>& credentials) {
  const std::lock_guard lock(mutex_);
  if (credentials != current_) return;
  current_ = nullptr;
  read_at_ = issued_until_ = absl::InfinitePast();
}

absl::Status CredentialCache::Refresh(absl::Time now, const std::stop_token& stop) {
  Credentials fresh;
  absl::Status status = Read(config_.ca, fresh.ca);
  status.Update(Read(config_.token, fresh.token));
  status.Update(Read(config_.certificate, fresh.certificate));
  status.Update(Read(config_.key, fresh.key));
  if (!status.ok()) return status;

  if (config_.exec) {
    if (now >= issued_until_ && absl::AbsDuration(now - issued_at_) >= kMinPluginInterval) {
      issued_ = AskPlugin(*config_.exec, stop, issued_until_);
      issued_at_ = now;
    }
    if (!issued_.ok()) {
      return absl::UnavailableError(absl::StrCat("the credential plugin ",
                                                 config_.exec->arguments.front(), " ",
                                                 issued_.status().message()));
    }
    if (fresh.token.empty()) fresh.token = issued_->token;
    if (fresh.certificate.empty()) {
      fresh.certificate = issued_->certificate;
      fresh.key = issued_->key;
    }
  }

  absl::StripAsciiWhitespace(&fresh.token);
  if (!std::ranges::all_of(fresh.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the token", config_.token.file.empty() ? "" : " in ", config_.token.file.native(),
        " must be one word of ASCII, with no \"Bearer\" before it"));
  }
  current_ = std::make_shared<const Credentials>(std::move(fresh));
  read_at_ = now;
  return absl::OkStatus();
}

}  // namespace cuttle::kube
