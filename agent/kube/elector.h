#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "agent/kube/connection.h"
#include "agent/model/document.h"

namespace cuttle::kube {

// Stands for a Lease, from a thread of its own, for as long as it lives: losing one is no reason
// to stop. Others' terms are timed on our own clock, so clocks need not agree. The cluster must
// outlive it.
class Elector {
 public:
  // `address` is where the others can reach this replica while it leads. It may be empty.
  Elector(Cluster& cluster, std::string ns, std::string name, std::string address = "");

  // Gives the Lease up, so that another replica need not wait for it to run out.
  ~Elector();

  // True only while no other replica can have taken over. Any thread may call it.
  [[nodiscard]] bool leading() const;

  // The `address` of another replica, if that led when we last looked. Any thread may call it.
  [[nodiscard]] std::string leader_address() const;

 private:
  using Clock = std::chrono::steady_clock;

  void Run(const std::stop_token& stop);
  absl::Status Stand(Connection& connection);
  [[nodiscard]] bool IsVacant(const model::Node& lease);
  void Resign();
  [[nodiscard]] std::string Collection() const;
  [[nodiscard]] std::string Path() const;

  Cluster& cluster_;
  const std::string ns_;
  const std::string name_;
  const std::string identity_;
  const std::string address_;

  mutable std::mutex mutex_;
  std::string leader_address_;

  // Another's term, as we last read it, and when we first read it so.
  std::string observed_;
  Clock::time_point observed_at_;
  std::atomic<Clock::time_point> leading_until_;
  std::jthread thread_;
};

}  // namespace cuttle::kube
