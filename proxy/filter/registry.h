#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "common/weak_map.h"
#include "proxy/filter/slot.h"

namespace cuttle::filter {

// A snapshot's filters, on the control thread.
class Registry {
 public:
  // `on_report` says that troubles() has changed.
  Registry(upstream::Context& upstream, upstream::Directory& directory, int workers,
           std::vector<std::string> folders, std::function<void()> on_report);

  // The filter need not exist yet.
  std::shared_ptr<Slot> Find(const std::string& name);

  // A filter with a problem is removed. One that is as before is left alone.
  absl::Status Set(const std::string& name, const v1::Filter& filter,
                   std::shared_ptr<upstream::Cluster> backend);
  void Remove(const std::string& name);
  void RemoveAll();

  std::vector<Change> TakeChanges();

  // What filters that are in force have reported, by name.
  [[nodiscard]] const std::map<std::string, std::string>& troubles() const { return troubles_; }

 private:
  struct Entry {
    std::shared_ptr<Slot> slot;
    std::shared_ptr<Config> config;
    // The resource, serialized.
    std::string source;
  };

  void NoteTrouble(const Config& config);

  Config::ControlThread control_;
  const int workers_;
  int last_io_worker_ = 0;
  const std::vector<std::string> folders_;
  absl::flat_hash_map<std::string, Entry> entries_;
  std::vector<Change> changes_;
  std::map<std::string, std::string> troubles_;

  // Routes own these.
  WeakMap<Slot> slots_;
};

}  // namespace cuttle::filter
