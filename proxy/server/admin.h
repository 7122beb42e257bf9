#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace prometheus {
class Collectable;
}

namespace cuttle::proxy {

class Proxy;

// Serves /livez, /readyz, /startupz, /metrics and /loglevel from a thread of its own, so that
// probes are answered however busy the workers are. Its connections and scrapes are bounded, and
// the client that has most gives way to a new one.
class AdminServer {
 public:
  // The functions are called on the admin thread. They and the metrics must outlive the server.
  struct Options {
    // "127.0.0.1:9901", "[::1]:9901", or ":9901" for every address of both families.
    std::string address;
    std::function<bool()> started;
    std::function<bool()> ready;
    std::vector<const prometheus::Collectable*> metrics;
    // If there is one: for its metrics, and for why it is not ready.
    const Proxy* proxy = nullptr;
    // The only CIDR blocks that get /metrics, if there are any. Probes stay open, as the kubelet's
    // address is seldom known.
    std::function<std::vector<std::string>()> metrics_clients;
    // If this is set and there are no such blocks, /metrics needs the bearer token in this file.
    // While that is missing or empty, nobody has it.
    std::string metrics_token_file;
  };

  static absl::StatusOr<std::unique_ptr<AdminServer>> Start(Options options);
  ~AdminServer();

  // Where it listens, with the port filled in if that was 0.
  [[nodiscard]] std::string address() const;

 private:
  class Listener;

  explicit AdminServer(std::unique_ptr<Listener> listener);

  std::unique_ptr<Listener> listener_;
};

}  // namespace cuttle::proxy
