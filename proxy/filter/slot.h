#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "proxy/filter/config.h"

namespace cuttle::filter {

// One worker's counted reference to a config. Its requests count themselves here, where no other
// thread looks, so using a filter writes no shared memory.
struct alignas(64) ConfigRef {
  std::shared_ptr<const Config> config;
  // The requests, and the slot for as long as this is its version.
  uint32_t users = 1;
};

// What rules point to: the one object for a Filter resource's name, through all its versions. So a
// change of config touches no route.
class Slot {
 public:
  explicit Slot(int workers) : refs_(workers) {}

  // Each worker touches only its own. Null while the filter is absent or refused.
  ConfigRef*& ref(int worker) { return refs_[worker]; }

 private:
  std::vector<ConfigRef*> refs_;
};

// A new config for the workers to install. Null removes.
struct Change {
  std::shared_ptr<Slot> slot;
  std::shared_ptr<const Config> config;
  // The worker that runs its ConfigIo.
  int io_worker = 0;
};

}  // namespace cuttle::filter
