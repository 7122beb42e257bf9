#include "proxy/io/resolver.h"

#include <ares.h>

#include <algorithm>
#include <climits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace cuttle::io {
namespace {

struct Lookup {
  EventLoop& loop;
  Resolver::Callback callback;
};

Resolver::Answer ToAnswer(int code, const ares_addrinfo* result) {
  if (code == ARES_ENOTFOUND || code == ARES_ENODATA) return {absl::NotFoundError("no such name")};
  if (code != ARES_SUCCESS) return {absl::UnavailableError(ares_strerror(code))};
  Resolver::Answer answer;
  int ttl = INT_MAX;
  for (const ares_addrinfo_cname* alias = result->cnames; alias != nullptr; alias = alias->next) {
    ttl = std::min(ttl, alias->ttl);
  }
  for (const ares_addrinfo_node* node = result->nodes; node != nullptr; node = node->ai_next) {
    answer.addresses.emplace_back(*node->ai_addr);
    ttl = std::min(ttl, node->ai_ttl);
  }
  answer.ttl = std::chrono::seconds(ttl);
  return answer;
}

void Deliver(Lookup& lookup, Resolver::Answer answer) {
  lookup.loop.Post([callback = std::move(lookup.callback), answer = std::move(answer)]() mutable {
    callback(std::move(answer));
  });
}

}  // namespace

// One of c-ares's sockets.
class Resolver::Socket final : public Disposable {
 public:
  Socket(Resolver& resolver, int fd) : resolver_(resolver), fd_(fd) {}

  void WatchFor(bool reading, bool writing) {
    reading ? readable_.Start<&Socket::Read>(resolver_.loop_, fd_, Watch::For::kReading, this)
            : readable_.Stop();
    writing ? writable_.Start<&Socket::Write>(resolver_.loop_, fd_, Watch::For::kWriting, this)
            : writable_.Stop();
  }

 private:
  void Read() { resolver_.Process(fd_, ARES_SOCKET_BAD); }
  void Write() { resolver_.Process(ARES_SOCKET_BAD, fd_); }

  Resolver& resolver_;
  const int fd_;
  Watch readable_;
  Watch writable_;
};

Resolver::Resolver(EventLoop& loop)
    : loop_(loop), timer_(loop, [this] { Process(ARES_SOCKET_BAD, ARES_SOCKET_BAD); }) {}

Resolver::~Resolver() {
  if (channel_ != nullptr) ares_destroy(channel_);
}

absl::Status Resolver::Open() {
  if (channel_ != nullptr) return absl::OkStatus();
  static const int initialized = ares_library_init(ARES_LIB_INIT_ALL);
  if (initialized != ARES_SUCCESS) return absl::UnavailableError(ares_strerror(initialized));
  ares_options options = {};
  options.sock_state_cb_data = this;
  options.sock_state_cb = [](void* data, int fd, int reading, int writing) {
    auto& self = *static_cast<Resolver*>(data);
    std::unique_ptr<Socket>& socket = self.sockets_[fd];
    if (!socket) socket = std::make_unique<Socket>(self, fd);
    socket->WatchFor(reading != 0, writing != 0);
    if (reading == 0 && writing == 0) {
      self.loop_.Dispose(socket.release());
      self.sockets_.erase(fd);
    }
  };
  // The callers keep answers for their TTL, so a second cache would only make them staler.
  options.qcache_max_ttl = 0;
  const int code =
      ares_init_options(&channel_, &options, ARES_OPT_SOCK_STATE_CB | ARES_OPT_QUERY_CACHE);
  if (code != ARES_SUCCESS) return absl::UnavailableError(ares_strerror(code));
  if (char* const servers = ares_get_servers_csv(channel_)) {
    system_servers_ = servers;
    ares_free_string(servers);
  }
  return absl::OkStatus();
}

absl::Status Resolver::SetServers(const std::vector<std::string>& servers) {
  if (servers.empty() && channel_ == nullptr) return absl::OkStatus();
  if (absl::Status status = Open(); !status.ok()) return status;
  const std::string list = servers.empty() ? system_servers_ : absl::StrJoin(servers, ",");
  if (ares_set_servers_ports_csv(channel_, list.c_str()) != ARES_SUCCESS) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", list, "' is not a list of DNS servers. Use ADDRESS or ADDRESS:PORT."));
  }
  return absl::OkStatus();
}

void Resolver::Resolve(const std::string& name, Callback callback) {
  auto lookup = std::make_unique<Lookup>(loop_, std::move(callback));
  if (absl::Status status = Open(); !status.ok()) return Deliver(*lookup, {status});
  // Sorting would open a socket for every address.
  const ares_addrinfo_hints hints = {.ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC};
  const auto done = [](void* data, int code, int /*timeouts*/, ares_addrinfo* result) {
    const std::unique_ptr<Lookup> finished(static_cast<Lookup*>(data));
    if (code != ARES_EDESTRUCTION) Deliver(*finished, ToAnswer(code, result));
    ares_freeaddrinfo(result);
  };
  ares_getaddrinfo(channel_, name.c_str(), nullptr, &hints, done, lookup.release());
  SetTimer();
}

void Resolver::Process(int readable, int writable) {
  ares_process_fd(channel_, readable, writable);
  SetTimer();
}

void Resolver::SetTimer() {
  timeval wait = {};
  if (ares_timeout(channel_, nullptr, &wait) == nullptr) return timer_.Cancel();
  timer_.SetIn(std::chrono::seconds(wait.tv_sec) + std::chrono::microseconds(wait.tv_usec));
}

}  // namespace cuttle::io
