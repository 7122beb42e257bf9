#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ssl_st;

namespace cuttle::tls {

// What a handshake has settled, over TCP or QUIC. It does not own `ssl`.
class ConnectionInfo {
 public:
  explicit ConnectionInfo(ssl_st* ssl) : ssl_(ssl) {}
  ConnectionInfo(const ConnectionInfo&) = delete;
  ConnectionInfo& operator=(const ConnectionInfo&) = delete;

  // What ALPN settled on, or empty.
  [[nodiscard]] std::string_view protocol() const;
  [[nodiscard]] bool resumed() const;
  // PEM, the client's own first. Empty if it sent none.
  const std::string& ClientCertificates();
  // Whether a listener that requires a certificate has checked the client's against its CAs.
  [[nodiscard]] bool client_verified() const { return !checked_against_.empty(); }

 protected:
  ssl_st* const ssl_;
  // Whatever the callbacks of its handshake need to stay alive.
  std::shared_ptr<const void> context_;

 private:
  friend class ClientContext;
  friend class ServerContext;

  // Names the client CAs that the peer was last checked against.
  std::string checked_against_;
  std::string client_certificates_;
};

}  // namespace cuttle::tls
