#include "agent/publish/server.h"

#include <dlfcn.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/publish/certificates.h"
#include "cuttle/v1/discovery.pb.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proxy/discovery/client.h"

namespace cuttle::publish {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The real client, in front of a proxy that acknowledges everything.
class FakeProxy {
 public:
  FakeProxy(const std::string& agent, const fs::path& tls_dir)
      : client_({
            .agent = agent,
            .tls_dir = tls_dir,
            .connect =
                [this](discovery::Client::Sender send) {
                  send_ = std::move(send);
                  v1::ProxyMessage message;
                  message.mutable_hello()->set_name("fake");
                  send_(message);
                },
            .receive = [this](const v1::Update& update) { Receive(update); },
            .disconnect =
                [this] {
                  const std::lock_guard lock(mutex_);
                  ++streams_ended_;
                  changed_.notify_all();
                },
        }) {}

  // Waits for that many updates, and returns all that have come.
  std::vector<v1::Update> Updates(size_t count) {
    std::unique_lock lock(mutex_);
    EXPECT_TRUE(changed_.wait_for(lock, 60s, [&] { return updates_.size() >= count; }));
    return updates_;
  }

  void AwaitFailedAttempts(int count) {
    std::unique_lock lock(mutex_);
    EXPECT_TRUE(changed_.wait_for(lock, 60s, [&] { return streams_ended_ >= count; }));
  }

 private:
  void Receive(const v1::Update& update) {
    v1::ProxyMessage message;
    message.mutable_ack()->set_epoch(update.epoch());
    message.mutable_ack()->set_version(update.version());
    send_(message);
    const std::lock_guard lock(mutex_);
    updates_.push_back(update);
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<v1::Update> updates_;
  int streams_ended_ = 0;
  discovery::Client::Sender send_;
  discovery::Client client_;
};

struct Agent {
  Agent(const std::string& address, const fs::path& tls_dir)
      : server(*Server::StartDiscovery(address, tls_dir, publisher)) {
    publisher.Publish({.version = 1});
  }

  Publisher publisher{{}};
  std::unique_ptr<Server> server;
};

fs::path NewDirectory() {
  return fs::path(testing::TempDir()) / absl::StrCat("tls-", absl::GetCurrentTimeNanos());
}

void Copy(const fs::path& from, const fs::path& to) {
  fs::copy(from, to, fs::copy_options::overwrite_existing);
}

TEST(DiscoveryServer, FeedsAProxyAcrossARestart) {
  const fs::path directory = NewDirectory();
  auto agent = std::make_unique<Agent>("127.0.0.1:0", directory);
  const std::string address = agent->server->address();
  FakeProxy proxy(address, directory);
  proxy.Updates(1);
  agent->publisher.Publish({.version = 2});
  EXPECT_EQ(proxy.Updates(2).back().base_version(), 1);

  agent.reset();
  agent = std::make_unique<Agent>(address, directory);
  const std::vector<v1::Update> updates = proxy.Updates(3);
  EXPECT_NE(updates.back().epoch(), updates.front().epoch());
  EXPECT_EQ(updates.back().base_version(), 0);
}

TEST(DiscoveryServer, GivesNothingToAProxyUntilItHasAValidCertificate) {
  const fs::path directory = NewDirectory();
  const Agent agent("127.0.0.1:0", directory);
  const fs::path stranger = NewDirectory();
  ASSERT_TRUE(RenewCertificates(stranger, absl::Now()).ok());
  Copy(directory / "ca.crt", stranger);

  FakeProxy proxy(agent.server->address(), stranger);
  proxy.AwaitFailedAttempts(2);
  EXPECT_THAT(proxy.Updates(0), testing::IsEmpty());

  Copy(directory / "proxy.crt", stranger);
  Copy(directory / "proxy.key", stranger);
  proxy.Updates(1);
}

TEST(DiscoveryServer, FollowsAChangeOfCaWithoutARestart) {
  const fs::path directory = NewDirectory();
  const Agent agent("127.0.0.1:0", directory);
  const fs::path old = NewDirectory();
  fs::copy(directory, old);
  fs::remove(directory / "ca.key");
  ASSERT_TRUE(RenewCertificates(directory, absl::Now()).ok());

  FakeProxy(agent.server->address(), directory).Updates(1);
  Copy(directory / "ca.crt", old);
  FakeProxy(agent.server->address(), old).Updates(1);
}

TEST(DiscoveryServer, DoesNotShareItsPort) {
  Agent agent("127.0.0.1:0", NewDirectory());
  EXPECT_THAT(Server::StartDiscovery(agent.server->address(), NewDirectory(), agent.publisher)
                  .status()
                  .message(),
              testing::HasSubstr("in use"));
}

// Handlers run in reverse order, so one that is installed before gRPC's TLS library is first used
// sees what gRPC's last threads would.
[[gnu::constructor(101)]] void RequireGrpcsTlsAtExit() {
  std::atexit([] {
    void* const init = dlsym(RTLD_DEFAULT, "OPENSSL_init_crypto");
    if (reinterpret_cast<int (*)(uint64_t, const void*)>(init)(0, nullptr) == 1) return;
    std::fputs("gRPC's TLS library was torn down at exit\n", stderr);
    std::_Exit(1);
  });
}

}  // namespace
}  // namespace cuttle::publish
