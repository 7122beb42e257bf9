#include "filters/rate_limit/loop.h"

#include <ares.h>
#include <event2/event.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"

namespace cuttle::filters::rate_limit {
namespace {

constexpr size_t kMaxAddresses = 8;

struct Lookup {
  Loop* loop;
  Loop::Resolved done;
};

std::vector<Address> Addresses(const ares_addrinfo& info) {
  std::vector<Address> addresses;
  for (const auto* node = info.nodes; node != nullptr; node = node->ai_next) {
    std::array<char, NI_MAXHOST> ip = {};
    if (getnameinfo(node->ai_addr, node->ai_addrlen, ip.data(), ip.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0) {
      continue;
    }
    addresses.push_back({.ip = ip.data(), .size = node->ai_addrlen});
    std::memcpy(&addresses.back().socket, node->ai_addr, node->ai_addrlen);
    if (addresses.size() == kMaxAddresses) break;
  }
  return addresses;
}

// event_base_new opens an epoll descriptor and a pipe, and ends the process if it cannot have the
// pipe. Another thread may still take them first.
bool HasRoomForBase(int open_fd) {
  std::array<int, 3> copies = {};
  for (int& copy : copies) copy = fcntl(open_fd, F_DUPFD_CLOEXEC, 0);
  for (const int copy : copies) {
    if (copy >= 0) close(copy);
  }
  return std::ranges::min(copies) >= 0;
}

// On the resolver's thread, or inside a call of it.
void OnLookup(void* argument, int status, int /*timeouts*/, ares_addrinfo* info) {
  const std::unique_ptr<Lookup> lookup(static_cast<Lookup*>(argument));
  absl::StatusOr<std::vector<Address>> result =
      absl::UnavailableError(absl::StrCat("DNS: ", ares_strerror(status)));
  if (status == ARES_SUCCESS) result = Addresses(*info);
  ares_freeaddrinfo(info);
  lookup->loop->Post([done = std::move(lookup->done), result = std::move(result)]() mutable {
    done(std::move(result));
  });
}

}  // namespace

void FreeEvent::operator()(event* e) const { event_free(e); }

absl::StatusOr<std::shared_ptr<Loop>> Loop::Shared() {
  static std::mutex mutex;
  static auto& running = *new std::weak_ptr<Loop>;
  const std::scoped_lock lock(mutex);
  if (std::shared_ptr<Loop> loop = running.lock()) return loop;
  auto loop = std::make_shared<Loop>();
  if (absl::Status status = loop->Start(); !status.ok()) return status;
  running = loop;
  return loop;
}

absl::Status Loop::Start() {
  wake_fd_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake_fd_ < 0) return absl::ErrnoToStatus(errno, "eventfd");
  if (HasRoomForBase(wake_fd_)) base_ = event_base_new();
  if (base_ == nullptr) return absl::ResourceExhaustedError("cannot make an event loop");

  ares_options options = {};
  const int status = ares_init_options(&resolver_, &options, ARES_OPT_EVENT_THREAD);
  if (status != ARES_SUCCESS) {
    return absl::InternalError(absl::StrCat("cannot make a resolver: ", ares_strerror(status)));
  }

  const auto on_wake = [](int, short, void* self) { static_cast<Loop*>(self)->RunTasks(); };
  wake_.reset(event_new(base_, wake_fd_, EV_READ | EV_PERSIST, on_wake, this));
  event_add(wake_.get(), nullptr);
  thread_ = std::thread([this] { event_base_dispatch(base_); });
  pthread_setname_np(thread_.native_handle(), "rate-limit");
  return absl::OkStatus();
}

Loop::~Loop() {
  if (thread_.joinable()) {
    Post([this] { event_base_loopbreak(base_); });
    thread_.join();
  }
  // This ends the lookups that are left, which still post.
  if (resolver_ != nullptr) ares_destroy(resolver_);
  wake_.reset();
  if (base_ != nullptr) event_base_free(base_);
  if (wake_fd_ >= 0) close(wake_fd_);
}

void Loop::Post(Task task) {
  std::unique_lock lock(mutex_);
  const bool first = tasks_.empty();
  tasks_.push_back(std::move(task));
  lock.unlock();
  if (first) eventfd_write(wake_fd_, 1);
}

void Loop::RunTasks() {
  eventfd_t ignored = 0;
  eventfd_read(wake_fd_, &ignored);
  std::unique_lock lock(mutex_);
  std::vector<Task> tasks = std::exchange(tasks_, {});
  lock.unlock();
  for (Task& task : tasks) task();
}

void Loop::Resolve(const std::string& host, uint16_t port, Resolved done) {
  ares_addrinfo_hints hints = {};
  // Sorting would connect a socket to each address, before anyone has checked it.
  hints.ai_flags = ARES_AI_NUMERICSERV | ARES_AI_NOSORT;
  hints.ai_family = AF_UNSPEC;
  hints.ai_socktype = SOCK_STREAM;
  ares_getaddrinfo(resolver_, host.c_str(), absl::StrCat(port).c_str(), &hints, OnLookup,
                   new Lookup{this, std::move(done)});
}

}  // namespace cuttle::filters::rate_limit
