#include "agent/console/loopback_server.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "event2/http.h"
#include "gtest/gtest.h"

namespace cuttle::console {
namespace {

void Agree(evhttp_request* request) { evhttp_send_reply(request, HTTP_OK, "OK", nullptr); }

sockaddr_in Ipv4(const char* ip, int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {inet_addr(ip)}};
}

// Moves this process to a network of its own, whose only address besides loopback is IPv4.
void EnterIpv4Network() {
  PCHECK(unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0);
  const int fd = socket(AF_INET, SOCK_DGRAM, 0);
  ifreq request{};
  std::memcpy(request.ifr_name, "lo", 2);
  request.ifr_flags = IFF_UP;
  PCHECK(ioctl(fd, SIOCSIFFLAGS, &request) == 0);
  std::memcpy(request.ifr_name, "lo:1", 4);
  const sockaddr_in address = Ipv4("10.9.0.1", 0);
  std::memcpy(&request.ifr_addr, &address, sizeof(address));
  PCHECK(ioctl(fd, SIOCSIFADDR, &request) == 0);
  close(fd);
}

TEST(LoopbackServerDeathTest, ListensInAFamilyOfWhichTheHostHasOnlyLoopback) {
  const auto start = [] {
    EnterIpv4Network();
    CHECK_OK(LoopbackServer::Start("::1", 0, Agree).status());
    _exit(0);
  };
  EXPECT_EXIT(start(), testing::ExitedWithCode(0), "");
}

TEST(LoopbackServer, PassesTheUsualMethodsToItsHandler) {
  const auto server = LoopbackServer::Start("127.0.0.1", 0, Agree).value();
  const sockaddr_in address = Ipv4("127.0.0.1", server->port());
  for (const char* method : {"GET", "HEAD", "POST", "PUT", "DELETE", "PATCH", "OPTIONS"}) {
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    ASSERT_EQ(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
    const std::string request = absl::StrCat(method, " / HTTP/1.1\r\nContent-Length: 0\r\n\r\n");
    send(fd, request.data(), request.size(), MSG_NOSIGNAL);
    std::string status(12, '\0');
    recv(fd, status.data(), status.size(), MSG_WAITALL);
    close(fd);
    EXPECT_EQ(status, "HTTP/1.1 200") << method;
  }
}

}  // namespace
}  // namespace cuttle::console
