#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "agent/translate/gateway.h"

namespace cuttle::store {

// What one proxy last said.
struct ProxyAck {
  struct Failure {
    bool operator==(const Failure&) const = default;

    translate::ListenerState::Proxy kind;
    std::string message;
  };

  uint64_t version = 0;
  // By the name of the listener's resource.
  std::map<std::string, Failure> failures;
};

// What the proxies have made of the listeners. One proxy's ACK is enough for a listener to count as
// served, and one's failure for it not to. Not thread-safe.
class ProxyAcks {
 public:
  // An empty `ack` forgets the proxy's failures. Returns whether they differ from before.
  bool Set(uint64_t proxy, ProxyAck ack);

  // For a listener whose resource last changed in `version`. The count of routes is left at zero.
  [[nodiscard]] translate::ListenerState StateOf(const std::string& listener,
                                                 uint64_t version) const;

 private:
  // Only those with failures.
  std::map<uint64_t, ProxyAck> failing_;
  // It outlasts the stream, as a proxy goes on serving without its agent.
  uint64_t newest_version_ = 0;
};

}  // namespace cuttle::store
