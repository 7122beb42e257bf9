#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/source/event.h"

namespace cuttle::source {

// Posts the objects in manifest files and folders, and then their changes, from a thread of its
// own. A broken file is logged and keeps its last good content.
class ManifestSource {
 public:
  // Reads everything, and tells `sink` that files are synced, before it returns. Fails if a path
  // does not exist, and not for what a file holds. But while a file that may hold a policy has a
  // fault, files are not synced.
  //
  // Some editors save by moving a file away and writing a new one. So a file must stay missing or
  // empty for `grace` before its objects go.
  static absl::StatusOr<std::unique_ptr<ManifestSource>> Start(
      std::vector<std::string> paths, EventSink& sink,
      std::chrono::milliseconds grace = std::chrono::milliseconds(500));
  ~ManifestSource();

  // The files that are broken now. Any thread may ask.
  [[nodiscard]] std::vector<std::string> Refused() const;

 private:
  class Watcher;

  explicit ManifestSource(std::unique_ptr<Watcher> watcher);

  std::unique_ptr<Watcher> watcher_;
};

}  // namespace cuttle::source
