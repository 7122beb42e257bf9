#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/publish/publisher.h"
#include "common/control_port.h"

namespace grpc {
class Server;
class ServerCredentials;
class Service;
namespace experimental {
class InMemoryCertificateProvider;
}
}  // namespace grpc

namespace cuttle::publish {

// PEM.
struct Credentials {
  std::string certificate;
  std::string key;
  std::string cas;
};

// One of the agent's gRPC services on its port. Discovery's threads only hand messages to the
// publisher, which must outlive the server, and no stream has a thread of its own.
//
// Addresses are "host:port", "[v6]:port", or ":port" for every address of both families.
class Server {
 public:
  // cuttle.v1.Discovery, for callers with a proxy's certificate. It keeps the certificates in
  // `tls_dir` renewed, and follows changes to them.
  static absl::StatusOr<std::unique_ptr<Server>> StartDiscovery(
      const std::string& address, const std::filesystem::path& tls_dir, Publisher& publisher);

  // Says once, on any thread, which slice the holder of a token may have.
  using Authenticator = std::function<void(
      std::string token, std::function<void(absl::StatusOr<std::string> slice)> done)>;

  // cuttle.v1.Discovery for callers with a token, and cuttle.v1.Relay for those with an agent's
  // certificate. SetCredentials holds for later handshakes.
  static absl::StatusOr<std::unique_ptr<Server>> StartDedicated(const std::string& address,
                                                                const Credentials& credentials,
                                                                Authenticator authenticate,
                                                                Publisher& publisher);
  absl::Status SetCredentials(const Credentials& credentials);

  // Any service, in plain text and for any caller.
  static absl::StatusOr<std::unique_ptr<Server>> StartPlain(const std::string& address,
                                                            std::unique_ptr<grpc::Service> service);

  // Cancels the open streams.
  ~Server();

  // Where it listens, with the port filled in if that was 0.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      std::string_view role, const std::string& address,
      const std::shared_ptr<grpc::ServerCredentials>& credentials,
      std::vector<std::unique_ptr<grpc::Service>> services, bool for_tenants);

  Server() = default;

  std::string address_;
  std::shared_ptr<grpc::experimental::InMemoryCertificateProvider> certificates_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<ControlPort> port_;
  std::jthread acceptor_;
  std::jthread renewal_;
};

}  // namespace cuttle::publish
