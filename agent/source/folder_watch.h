#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/status/statusor.h"

namespace cuttle::source {

// Says when something changes in a set of folders, by inotify. One thread uses it, and any may call
// Interrupt. Without inotify it is only a timer.
class FolderWatch {
 public:
  static absl::StatusOr<std::unique_ptr<FolderWatch>> Create();
  ~FolderWatch();

  FolderWatch(const FolderWatch&) = delete;
  FolderWatch& operator=(const FolderWatch&) = delete;

  // Watches one entry of a folder, or with an empty name all of them.
  void Add(const std::filesystem::path& folder, const std::string& name);
  // Stops watching whatever has not been added since the last call.
  void Prune();

  // Returns at a change or at the timeout, or false if it is interrupted.
  bool Wait(std::chrono::milliseconds timeout);
  void Interrupt() const;

  // Takes in the changes so far without waiting. The next Wait still returns for them.
  void Poll();

  // Whether a writer has changed the file and not closed it yet.
  [[nodiscard]] bool BeingWritten(const std::string& path) const { return open_.contains(path); }
  // The files that were changed in place since the last call. Their timestamps may not show it.
  std::set<std::string> TakeWritten();

 private:
  struct Folder {
    std::filesystem::path path;
    std::set<std::string> names;
  };

  FolderWatch(int inotify, int interrupt) : inotify_(inotify), interrupt_(interrupt) {}

  void Handle(int watch, uint32_t mask, const std::string& name);

  int inotify_;
  int interrupt_;
  // By watch descriptor: since the last Prune, and before it.
  std::map<int, Folder> added_;
  std::map<int, Folder> kept_;
  std::set<std::string> open_;
  std::set<std::string> written_;
  bool changed_ = false;
};

}  // namespace cuttle::source
