#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"

struct ares_channeldata;
struct event;
struct event_base;

namespace cuttle::filters::rate_limit {

struct FreeEvent {
  void operator()(event* e) const;
};
using Event = std::unique_ptr<event, FreeEvent>;

struct Address {
  std::string ip;
  sockaddr_storage socket = {};
  socklen_t size = 0;
};

// The one thread that talks to all stores. Nothing on it blocks, so a dead store delays no other.
class Loop {
 public:
  using Task = absl::AnyInvocable<void()>;
  using Resolved = absl::AnyInvocable<void(absl::StatusOr<std::vector<Address>>)>;

  // The thread runs while anyone holds the result. Do not let go of it on that thread.
  static absl::StatusOr<std::shared_ptr<Loop>> Shared();

  Loop() = default;
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  // From any thread. Tasks run in order.
  void Post(Task task);
  // `done` runs as a task.
  void Resolve(const std::string& host, uint16_t port, Resolved done);

  // For the loop's thread only.
  [[nodiscard]] event_base* base() const { return base_; }

 private:
  absl::Status Start();
  void RunTasks();

  event_base* base_ = nullptr;
  ares_channeldata* resolver_ = nullptr;
  int wake_fd_ = -1;
  Event wake_;
  std::mutex mutex_;
  std::vector<Task> tasks_;
  std::thread thread_;
};

}  // namespace cuttle::filters::rate_limit
