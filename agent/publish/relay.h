#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "agent/publish/holdings.h"
#include "agent/publish/server.h"

namespace cuttle::publish {

// Keeps the leader told of what this agent's proxies hold, from a thread of its own, for as long as
// it lives. Only the leader writes status, and a proxy dials whichever agent its Service picks.
class Relay {
 public:
  // These run on the relay's thread.
  struct Options {
    // Empty while this agent leads, or nobody does.
    std::function<std::string()> leader;
    // Empty until they are known.
    std::function<Credentials()> credentials;
  };

  Relay(Holdings& holdings, Options options);

 private:
  void Run(const std::stop_token& stop);
  // Returns when the stream ends, or `leader` is no longer the one.
  absl::Status Share(const std::string& leader, const Credentials& credentials,
                     const std::stop_token& stop);

  Holdings& holdings_;
  const Options options_;
  std::jthread thread_;
};

}  // namespace cuttle::publish
