#include "proxy/server/proxy.h"

#include <fcntl.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <future>
#include <string>

#include "absl/strings/substitute.h"
#include "cuttle/v1/discovery.pb.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "proxy/io/socket.h"

// The sanitizers have an allocator of their own, and turn the pools off.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace {

std::atomic<int> worker_allocations = 0;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* __libc_malloc(size_t size);

extern "C" void* malloc(size_t size) noexcept {
  std::array<char, 16> name = {};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  if (std::string_view(name.data()) == "cuttle-worker") ++worker_allocations;
  return __libc_malloc(size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace cuttle::proxy {
namespace {

io::Fd Blocking(io::Fd socket) {
  fcntl(socket.get(), F_SETFL, 0);
  return socket;
}

void Send(const io::Fd& socket, std::string_view bytes) {
  ASSERT_EQ(write(socket.get(), bytes.data(), bytes.size()), std::ssize(bytes));
}

void ReadThrough(const io::Fd& socket, std::string_view ending) {
  std::string bytes;
  for (char byte = 0; !bytes.ends_with(ending); bytes += byte)
    ASSERT_EQ(read(socket.get(), &byte, 1), 1) << bytes;
}

TEST(Proxy, AKeepAliveRequestDoesNotCallMalloc) {
  const io::Address any_port = io::Address::Parse("127.0.0.1:0").value();
  const io::Fd listener =
      Blocking(io::Listen(any_port, io::Transport::kTcp, io::Sharing::kAlone).value());
  // The backend's port, which no other test can have, on another loopback address.
  const uint16_t port = io::LocalAddress(listener).port();
  v1::Update update;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(absl::Substitute(R"(
      epoch: "e" version: 1
      resources { name: "l" listener { addresses: "127.0.0.2" port: $0 protocol: PROTOCOL_HTTP } }
      resources { name: "c" cluster { endpoints: "e" } }
      resources { name: "e" endpoints { endpoints { addresses: "127.0.0.1" port: $0 } } }
      resources { name: "r" route {
        attachments { listener: "l" hostnames: "*.test" }
        rules { matches { path_prefix: "/a" } backends { cluster: "c" weight: 1 } } } })",
                                                                             port),
                                                            &update));
  std::promise<v1::Ack> acked;
  const std::unique_ptr<Proxy> proxy = Proxy::Start({.workers = 1}).value();
  proxy->Connect([&](const v1::ProxyMessage& message) {
    if (message.has_ack()) acked.set_value(message.ack());
  });
  proxy->Receive(update);
  ASSERT_EQ(acked.get_future().get().failures_size(), 0);

  const io::Fd client =
      Blocking(io::Dial(io::Address::ParseIp("127.0.0.2", port).value(), io::Transport::kTcp));
  io::Fd backend;
  const auto round_trips = [&](int count) {
    for (int i = 0; i < count; ++i) {
      Send(client,
           "POST /a/b?c HTTP/1.1\r\nHost: a.test\r\nAccept: */*\r\nContent-Length: 4\r\n\r\nping");
      if (!backend.valid()) backend = io::Fd(accept(listener.get(), nullptr, nullptr));
      ReadThrough(backend, "ping");
      Send(backend, "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npong");
      ReadThrough(client, "pong");
    }
  };
  round_trips(20);
  // The first requests do allocate, which shows that the count works.
  ASSERT_GT(worker_allocations.exchange(0), 0);
  round_trips(200);
  // Under load one request may begin before the last has been freed, and take a few more blocks.
  EXPECT_LT(worker_allocations, 10);
}

}  // namespace
}  // namespace cuttle::proxy

#endif
