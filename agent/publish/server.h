#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "agent/publish/publisher.h"

namespace grpc {
class Server;
class ServerCredentials;
class Service;
}  // namespace grpc

namespace cuttle::publish {

// One of the agent's gRPC services on its port. gRPC's threads only hand messages to the
// publisher, which must outlive the server, and no stream has a thread of its own.
//
// Addresses are "host:port", "[v6]:port", or ":port" for every address of both families.
class Server {
 public:
  // cuttle.v1.Discovery, for callers with a proxy's certificate. It keeps the certificates in
  // `tls_dir` renewed, and follows changes to them.
  static absl::StatusOr<std::unique_ptr<Server>> StartDiscovery(
      const std::string& address, const std::filesystem::path& tls_dir, Publisher& publisher);

  // cuttle.v1.Inspect, in plain text, with reflection.
  static absl::StatusOr<std::unique_ptr<Server>> StartInspect(const std::string& address,
                                                              Publisher& publisher);

  // Cancels the open streams.
  ~Server();

  // Where it listens, with the port filled in if that was 0.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const std::string& address, const std::shared_ptr<grpc::ServerCredentials>& credentials,
      std::unique_ptr<grpc::Service> service);

  Server() = default;

  std::string address_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> server_;
  std::jthread renewal_;
};

}  // namespace cuttle::publish
