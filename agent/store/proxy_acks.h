#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "agent/store/filter_failures.h"
#include "agent/translate/core/listeners/status.h"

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
  FilterFailures::Report filters;
  // As in v1::Listener. An ACK counts only for the listeners that its proxy is sent.
  std::string dedicated_to;
  // Its stream has ended.
  bool gone = false;
};

// Which listeners the proxies have applied. One proxy's ACK is enough for a listener to count as
// served, and one's failure for it not to. Not thread-safe.
class ProxyAcks {
 public:
  // Returns whether the proxy's failures differ from before.
  bool Set(uint64_t proxy, ProxyAck ack);

  // For a listener whose resource last changed in `version`. The count of routes is left at zero.
  [[nodiscard]] translate::ListenerState StateOf(const std::string& listener, uint64_t version,
                                                 const std::string& dedicated_to) const;

 private:
  // The shared proxies, or the dedicated ones of one Gateway.
  struct Fleet {
    std::map<uint64_t, ProxyAck> proxies;
    uint64_t newest_version = 0;
  };

  // By `dedicated_to`. The shared one outlasts its streams, as a proxy goes on serving without its
  // agent. The others come and go with theirs.
  std::map<std::string, Fleet> fleets_;
  std::map<uint64_t, std::string> fleet_of_;
};

}  // namespace cuttle::store
