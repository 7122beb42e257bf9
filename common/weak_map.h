#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace cuttle {

// Gives all who ask for a key the same object, for as long as one of them keeps it. For one thread,
// though any may drop the objects.
template <typename T>
class WeakMap {
 public:
  // `arguments` are T's, and are used only if there is none.
  template <typename... Arguments>
  std::shared_ptr<T> FindOrMake(const std::string& key, Arguments&&... arguments) {
    // Sweeping only when the map has doubled keeps the cost of a call constant, on average.
    if (objects_.size() > sweep_at_) {
      absl::erase_if(objects_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * objects_.size();
    }
    std::weak_ptr<T>& known = objects_[key];
    std::shared_ptr<T> object = known.lock();
    if (object == nullptr)
      known = object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return object;
  }

 private:
  absl::flat_hash_map<std::string, std::weak_ptr<T>> objects_;
  size_t sweep_at_ = 0;
};

}  // namespace cuttle
