#pragma once

#include <sys/types.h>

#include <chrono>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace cuttle::v1 {
class Filter;
}

namespace cuttle::modules {

// How long a module may take over one config.
inline constexpr std::chrono::seconds kTrialLimit{5};

// The first thing that main() calls. In a TrialProcess's child it does not return. A program that
// never calls it, such as a unit test, cannot be that child, and tries configs in its own process.
void ServeTrialsIfChild(int argc, char** argv);

// Runs filter::Validate in a child process, so that a loaded module that crashes, exits, hangs or
// allocates without end costs only that child. One child serves all configs until one ends it.
// It is no sandbox: modules are the administrator's, and only their configs are not trusted.
//
// For one thread. Configs travel over a socket, and what the child prints is discarded, since
// either may hold a secret.
class TrialProcess {
 public:
  explicit TrialProcess(std::vector<std::string> filter_dirs)
      : filter_dirs_(std::move(filter_dirs)) {}
  TrialProcess(const TrialProcess&) = delete;
  TrialProcess& operator=(const TrialProcess&) = delete;
  ~TrialProcess() { Stop(); }

  // What filter::Validate gives, or:
  //   Aborted           the config ended the child
  //   DeadlineExceeded  it took longer than `limit`
  //   Unavailable       no child could be started
  // A built-in filter is validated in this process.
  absl::Status Try(const v1::Filter& filter, std::chrono::milliseconds limit = kTrialLimit,
                   const std::stop_token& stop = {});

  // How long the module took in the last Try, rounded down. Starting a child does not count.
  [[nodiscard]] std::chrono::milliseconds took() const { return took_; }

  // Ends the child, if there is one. Returns its wait status.
  int Stop();

 private:
  absl::Status Start(const std::stop_token& stop);
  // Sends `request`, and returns the answer. After an error there is no child.
  absl::StatusOr<std::string> Ask(std::string_view request, std::chrono::milliseconds limit,
                                  const std::stop_token& stop);

  const std::vector<std::string> filter_dirs_;
  pid_t child_ = 0;
  int socket_ = -1;
  std::chrono::milliseconds took_{};
};

}  // namespace cuttle::modules
