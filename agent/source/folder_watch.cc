#include "agent/source/folder_watch.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/log/log.h"

namespace cuttle::source {

absl::StatusOr<std::unique_ptr<FolderWatch>> FolderWatch::Create() {
  const int interrupt = eventfd(0, EFD_CLOEXEC);
  if (interrupt < 0) return absl::ErrnoToStatus(errno, "cannot watch files");
  const int inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  PLOG_IF(WARNING, inotify < 0) << "changes to manifests will take seconds to be noticed: inotify";
  return std::unique_ptr<FolderWatch>(new FolderWatch(inotify, interrupt));
}

FolderWatch::~FolderWatch() {
  if (inotify_ >= 0) close(inotify_);
  close(interrupt_);
}

void FolderWatch::Add(const std::filesystem::path& folder, const std::string& name) {
  constexpr uint32_t kEvents = IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_CLOSE_WRITE |
                               IN_ATTRIB | IN_ONLYDIR | IN_EXCL_UNLINK;
  const int watch = inotify_add_watch(inotify_, folder.c_str(), kEvents);
  if (watch >= 0) {
    added_[watch].path = folder;
    added_[watch].names.insert(name);
  } else if (errno == ENOSPC) {
    LOG_FIRST_N(WARNING, 1) << "changes to manifests will take seconds to be noticed. Raise "
                               "fs.inotify.max_user_watches";
  }
}

void FolderWatch::Prune() {
  for (const auto& [watch, folder] : kept_) {
    if (added_.contains(watch)) continue;
    inotify_rm_watch(inotify_, watch);
    // Their closing would go unseen.
    std::erase_if(open_, [&](const std::filesystem::path& file) {
      return file.parent_path() == folder.path;
    });
  }
  kept_ = std::exchange(added_, {});
}

bool FolderWatch::Wait(std::chrono::milliseconds timeout) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + timeout;
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const bool done = changed_ || left <= 0;
    pollfd fds[] = {{interrupt_, POLLIN, 0}, {inotify_, POLLIN, 0}};
    poll(fds, 2, done ? 0 : static_cast<int>(left));
    if (eventfd_t count = 0; fds[0].revents != 0 && eventfd_read(interrupt_, &count) == 0)
      return false;
    Poll();
    if (done) break;
  }
  changed_ = false;
  return true;
}

void FolderWatch::Interrupt() const { eventfd_write(interrupt_, 1); }

void FolderWatch::Poll() {
  alignas(inotify_event) char buffer[16384];
  for (ssize_t size = 0; (size = read(inotify_, buffer, sizeof buffer)) > 0;) {
    for (const char* at = buffer; at < buffer + size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(at);
      Handle(event->wd, event->mask, event->len > 0 ? event->name : "");
      at += sizeof *event + event->len;
    }
  }
}

void FolderWatch::Handle(int watch, uint32_t mask, const std::string& name) {
  if ((mask & IN_Q_OVERFLOW) != 0) {
    open_.clear();
    changed_ = true;
    return;
  }
  const auto folder = kept_.find(watch);
  if (folder == kept_.end()) return;
  const auto& [path, names] = folder->second;
  // Editors keep their working files under a dot.
  if (!names.contains(name) && !(names.contains("") && !name.starts_with('.'))) return;

  const std::string file = path / name;
  if ((mask & IN_MODIFY) != 0) {
    open_.insert(file);
    written_.insert(file);
    return;
  }
  if ((mask & IN_ATTRIB) == 0) open_.erase(file);
  changed_ = true;
}

std::set<std::string> FolderWatch::TakeWritten() { return std::exchange(written_, {}); }

}  // namespace cuttle::source
