#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

// Passes listening sockets from a running process to its successor.
//
//   old:  serves ---- starts the new ---------------- stops accepting, drains, exits
//   new:              inherits, loads its config, accepts, confirms ------ serves
//
// Both hold the very same sockets, so no queue is ever closed and no connection is refused or
// reset. The environment variable CUTTLE_HANDOVER lists the descriptors, as "FD NAME=FD ...". The
// first is a pipe, and a byte on it confirms. Every release must understand the one before it.
namespace cuttle::handover {

// A name has no space and no "=". It says what the socket is for, and the address that was asked.
using Sockets = std::multimap<std::string, int>;

// Notes how this process was started, and what it has inherited. InitProcess calls it.
void Init();

// Whether the process that started this one still waits for Confirm. Any thread may call these
// three.
bool Pending();
// Whether sockets of this name wait to be taken.
bool Offers(const std::string& name);
// The caller owns them.
std::vector<int> Take(const std::string& name);

// Tells the old process to stop accepting, and closes the sockets that nobody has taken.
void Confirm();

// Descriptors to poll, and never to read. The first is readable once Pending is false, and the
// second once a successor has confirmed. Any thread may call these.
int TookOverEvent();
int HandedOverEvent();

// The new process, as the old one sees it. On the main thread.
class Successor {
 public:
  // Runs the file that is now at this program's path, with the same arguments.
  static absl::StatusOr<std::unique_ptr<Successor>> Start(const Sockets& sockets);
  // Sends it SIGTERM, if it is still starting.
  ~Successor();

  Successor(const Successor&) = delete;
  Successor& operator=(const Successor&) = delete;

  // Whether it has confirmed. After an error it has ended, or was killed for taking too long.
  absl::StatusOr<bool> Poll();

  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  Successor(pid_t pid, int confirmation) : pid_(pid), confirmation_(confirmation) {}

  const pid_t pid_;
  const int confirmation_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  bool starting_ = true;
};

}  // namespace cuttle::handover
