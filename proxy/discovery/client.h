#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/status.h"

namespace cuttle::v1 {
class ProxyMessage;
class Update;
}  // namespace cuttle::v1

namespace cuttle::discovery {

// Keeps a stream to the agent open, from a thread of its own, for as long as it lives. It dials
// again whenever the stream ends or falls silent, and reads its credentials anew each time, so
// they may be missing at first and may change later.
class Client {
 public:
  using Sender = std::function<void(v1::ProxyMessage)>;

  struct Options {
    // "host:port".
    std::string agent;
    // Holds ca.crt, proxy.crt and proxy.key.
    std::filesystem::path tls_dir;
    // If set, this token is presented, and `tls_dir` needs only ca.crt.
    std::filesystem::path token_file;

    // As the methods of proxy::Proxy with these names. They run on the client's thread.
    std::function<void(Sender)> connect;
    std::function<void(v1::Update)> receive;
    std::function<void()> disconnect;
  };

  explicit Client(Options options);

 private:
  void Run(const std::stop_token& stop);

  // Serves one stream to its end, and says why it ended.
  absl::Status Subscribe(const std::stop_token& stop);

  const Options options_;
  // Why the last stream ended. Empty while one is delivering.
  std::string last_failure_;
  std::jthread thread_;
};

}  // namespace cuttle::discovery
