#pragma once

#include <string>

#include "absl/functional/any_invocable.h"
#include "proxy/tls/connection_info.h"
#include "proxy/tls/context.h"

namespace cuttle::tls {

// The TLS of a QUIC connection from a client. Its hello is encrypted, so the listener is chosen in
// the middle of the handshake.
class QuicHandshake final : public ConnectionInfo {
 public:
  // Is given the server name as ClientHello has it. Null refuses the name.
  using Chooser = absl::AnyInvocable<const ServerContext*(const std::string& server_name)>;

  explicit QuicHandshake(Chooser choose);

  // For quiche, which frees it. This object may not move.
  [[nodiscard]] ssl_st* ssl() const { return ssl_; }

  // Lets go of what only the handshake needed.
  void OnFinished() { context_.reset(); }

 private:
  static int OnServerName(ssl_st* ssl, int* alert, void* unused);
  static ssl_st* NewSsl();

  Chooser choose_;
};

}  // namespace cuttle::tls
