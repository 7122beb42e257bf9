#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/kube/connection.h"

namespace cuttle::kube {

// Asks the API server whose ServiceAccount token a caller has, from threads of its own. The cluster
// must outlive it.
class TokenReviewer {
 public:
  // Gets "namespace/name", Unauthenticated, or Unavailable if there is no telling.
  using Done = std::function<void(absl::StatusOr<std::string> account)>;

  // Only tokens for `audience` pass, so one that is meant for another service is no use here.
  TokenReviewer(Cluster& cluster, std::string audience);
  ~TokenReviewer() { Stop(); }

  // Any thread may call it. `done` runs once, on any thread. Callers are not known yet, so few may
  // wait, and the rest are turned away at once.
  void Review(std::string token, Done done);

  // Fails the reviews that wait, and any later one.
  void Stop();

 private:
  struct Job {
    std::string token;
    Done done;
  };

  void Run(const std::stop_token& stop);
  absl::StatusOr<std::string> Ask(const std::string& token, Connection& connection) const;

  Cluster& cluster_;
  const std::string audience_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<Job> jobs_;
  bool stopped_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace cuttle::kube
