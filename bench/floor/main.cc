// A relay that parses nothing and keeps no timer: what the kernel alone charges a proxy for a
// request. It is fit only for the benchmark, whose messages are small and whose peers always read.

#include <arpa/inet.h>
#include <liburing.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <span>
#include <string_view>

#include "absl/log/check.h"
#include "absl/strings/str_split.h"

namespace {

// One direction of a connection.
struct Flow {
  int from = -1;
  int to = -1;
  bool sending = false;
  std::array<char, 4096> bytes;
};

sockaddr_in ParseAddress(std::string_view text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, ':');
  sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(std::stoi(parts.second))};
  CHECK_EQ(inet_pton(AF_INET, parts.first.c_str(), &address.sin_addr), 1);
  return address;
}

// Listens on `address`, or connects to it.
int Open(const sockaddr_in& address, bool listening) {
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const auto* const any = reinterpret_cast<const sockaddr*>(&address);
  PCHECK(listening ? bind(fd, any, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0
                   : connect(fd, any, sizeof address) == 0);
  return fd;
}

std::array<Flow*, 2> Accept(int listener, const sockaddr_in& backend) {
  const int client = accept(listener, nullptr, nullptr);
  const int server = Open(backend, /*listening=*/false);
  return {new Flow{client, server}, new Flow{dup(server), dup(client)}};
}

void End(Flow* flow) {
  shutdown(flow->to, SHUT_RDWR);
  close(flow->from);
  close(flow->to);
  delete flow;
}

[[noreturn]] void RelayWithEpoll(int listener, const sockaddr_in& backend) {
  const int poller = epoll_create1(0);
  const auto watch = [poller](int fd, Flow* flow) {
    epoll_event event = {.events = EPOLLIN, .data = {.ptr = flow}};
    PCHECK(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) == 0);
  };
  watch(listener, nullptr);
  for (std::array<epoll_event, 256> events;;) {
    const int count = std::max(epoll_wait(poller, events.data(), events.size(), -1), 0);
    for (const epoll_event& event : std::span(events).first(count)) {
      auto* const flow = static_cast<Flow*>(event.data.ptr);
      if (flow == nullptr) {
        for (Flow* const added : Accept(listener, backend)) watch(added->from, added);
      } else if (const ssize_t size = recv(flow->from, flow->bytes.data(), flow->bytes.size(), 0);
                 size <= 0 || send(flow->to, flow->bytes.data(), size, MSG_NOSIGNAL) != size) {
        epoll_ctl(poller, EPOLL_CTL_DEL, flow->from, nullptr);
        End(flow);
      }
    }
  }
}

[[noreturn]] void RelayWithUring(int listener, const sockaddr_in& backend) {
  io_uring ring;
  CHECK_EQ(
      io_uring_queue_init(1024, &ring, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN), 0);
  const auto entry_for = [&ring](Flow* flow) {
    io_uring_sqe* const entry = io_uring_get_sqe(&ring);
    io_uring_sqe_set_data(entry, flow);
    return entry;
  };
  const auto receive = [&](Flow* flow) {
    io_uring_sqe* const entry = entry_for(flow);
    io_uring_prep_recv(entry, flow->from, flow->bytes.data(), flow->bytes.size(), 0);
    entry->ioprio = IORING_RECVSEND_POLL_FIRST;
  };
  io_uring_prep_poll_add(entry_for(nullptr), listener, EPOLLIN);
  while (true) {
    io_uring_submit_and_wait(&ring, 1);
    for (io_uring_cqe* done = nullptr; io_uring_peek_cqe(&ring, &done) == 0;
         io_uring_cqe_seen(&ring, done)) {
      auto* const flow = static_cast<Flow*>(io_uring_cqe_get_data(done));
      if (flow == nullptr) {
        for (Flow* const added : Accept(listener, backend)) receive(added);
        io_uring_prep_poll_add(entry_for(nullptr), listener, EPOLLIN);
      } else if (done->res <= 0) {
        End(flow);
      } else if (std::exchange(flow->sending, !flow->sending)) {
        receive(flow);
      } else {
        io_uring_prep_send(entry_for(flow), flow->to, flow->bytes.data(), done->res,
                           MSG_NOSIGNAL | MSG_WAITALL);
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc == 4 ? argv[1] : "";
  if (mode != "epoll" && mode != "io_uring") {
    std::fputs("usage: floor epoll|io_uring LISTEN-IP:PORT BACKEND-IP:PORT\n", stderr);
    return 2;
  }
  const int listener = Open(ParseAddress(argv[2]), /*listening=*/true);
  (mode == "epoll" ? RelayWithEpoll : RelayWithUring)(listener, ParseAddress(argv[3]));
}
