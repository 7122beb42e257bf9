#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/source/event.h"
#include "agent/source/ingress_classes.h"

namespace cuttle::source {

// Posts the objects in manifest files and folders, and then their changes, from a thread of its
// own. A broken file is logged and keeps its last good content.
class ManifestSource {
 public:
  struct Options {
    // As ListManifests takes them.
    std::vector<std::string> paths;
    std::vector<std::string> excludes;
    // To tell which objects of the files are served.
    std::string gateway_class;
    IngressClasses ingress_classes;
    // Some editors save by moving a file away and writing a new one. So a file must stay missing or
    // empty for this long before its objects go.
    std::chrono::milliseconds grace{500};
  };

  struct Refusal {
    std::string path;
    // It may hold a guard of which there is no last good version, so files are incomplete.
    bool holds_back = false;
  };

  // Reads everything before it returns, and tells `sink` that files are synced unless one holds
  // that back. Fails if a path does not exist, and not for what a file holds.
  static absl::StatusOr<std::unique_ptr<ManifestSource>> Start(Options options, EventSink& sink);
  ~ManifestSource();

  // Has every file read again, whatever its timestamp says. Any thread may call it.
  void Reload();

  // Replaces those of the options. Any thread may call it.
  void SetIngressClasses(const IngressClasses& classes);

  // The files and folders that are broken now. Any thread may ask.
  [[nodiscard]] std::vector<Refusal> Refused() const;

 private:
  class Watcher;

  explicit ManifestSource(std::unique_ptr<Watcher> watcher);

  std::unique_ptr<Watcher> watcher_;
};

}  // namespace cuttle::source
