#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proxy/tls/client_hello.h"
#include "proxy/tls/session.h"

// Contexts are built on the control thread and never change, so workers share them. A session may
// outlive the context that made it: that is how certificates rotate under open connections.
namespace cuttle::tls {

// PEM.
struct KeyPair {
  std::string_view chain;
  std::string_view key;
};

// The TLS of one listener.
class ServerContext {
 public:
  enum class ClientAuth : uint8_t { kNone, kOptional, kRequired };

  struct Options {
    // Sessions resume only where this and the server name are the same, and never where a
    // certificate is asked for.
    std::string_view name;
    std::vector<KeyPair> certificates;
    ClientAuth client_auth = ClientAuth::kNone;
    // Bundles of CA certificates and their CRLs.
    std::vector<std::string_view> client_cas;
    bool tls13_only = false;
    // The listener speaks HTTP, and by default offers HTTP/2 and HTTP/1.1 by ALPN.
    bool http = false;
    // Each in order of preference. Empty stands for the default.
    std::vector<std::string> alpn_protocols;
    std::vector<std::string> cipher_suites;
    bool prefer_client_ciphers = false;
    bool tls12_only = false;
    // With no `certificates`, present the process's self-signed one.
    bool self_signed = false;
  };

  // Leaves out a certificate that cannot be used, and adds the reason to `skipped`. Fails if none
  // is left.
  static absl::StatusOr<std::shared_ptr<const ServerContext>> Create(const Options& options,
                                                                     absl::Status& skipped);

  // Uses the certificate that the client can verify, then the one that fits its name best, then
  // the one with the cheaper key.
  [[nodiscard]] std::unique_ptr<Session> Accept(const ClientHello& hello) const;

  // The same for a handshake that began with another context, and has just read its hello.
  void TakeOver(ConnectionInfo& connection, std::string_view server_name) const;

  // Whether the client of `connection`, which an older context may have accepted, passes this one's
  // client authentication.
  [[nodiscard]] bool Admits(ConnectionInfo& connection) const;

 private:
  struct State;

  ServerContext() = default;

  void Prepare(ConnectionInfo& connection, std::string_view server_name) const;

  std::shared_ptr<const State> state_;
  std::string name_;
  // Empty unless a client certificate is required.
  std::string required_cas_;
};

// The TLS to one cluster's backends.
class ClientContext : public std::enable_shared_from_this<ClientContext> {
 public:
  struct Options {
    std::string server_name;
    // Bundles of CA certificates and their CRLs. With none, the system's.
    std::vector<std::string_view> cas;
    // With neither, the certificate must be for `server_name`.
    std::vector<std::string> dns_names;
    std::vector<std::string> uris;
    KeyPair client_certificate;
    // Accept any certificate.
    bool insecure = false;
    // See v1::ClusterTls for these.
    bool omit_server_name = false;
    bool only_1_2 = false;
    bool only_1_3 = false;
    std::vector<std::string> cipher_suites;
    std::optional<uint32_t> max_intermediates;
  };

  static absl::StatusOr<std::shared_ptr<const ClientContext>> Create(const Options& options);
  ~ClientContext();

  // `protocol` is offered by ALPN, unless it is empty. The handshake fails if it is "h2" and the
  // backend does not choose it (RFC 9113, section 3.2).
  [[nodiscard]] std::unique_ptr<Session> Connect(std::string_view protocol) const;

  // The same for contexts with the same options, whose connections can stand in for each other.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

 private:
  struct Verifier;

  ClientContext();

  std::unique_ptr<Verifier> verifier_;
  std::string server_name_;
  std::string fingerprint_;
};

}  // namespace cuttle::tls
