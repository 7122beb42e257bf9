#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <stop_token>

#include "cuttle/v1/relay.pb.h"

namespace cuttle::publish {

// What this agent's own proxies hold, on its way from the publisher to the relay. Any thread may
// call it.
class Holdings {
 public:
  void Set(v1::Holding holding);
  void Forget(uint64_t proxy);

  // Returns them all, as soon as they differ from what the last call returned or `limit` is up.
  v1::Holdings Await(std::chrono::milliseconds limit, const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<uint64_t, v1::Holding> by_proxy_;
  bool fresh_ = false;
};

}  // namespace cuttle::publish
