#include "proxy/tls/quic_handshake.h"

#include <utility>

#include "proxy/tls/client_hello.h"
#include "proxy/tls/library.h"
#include "proxy/tls/tickets.h"

namespace cuttle::tls {

SSL* QuicHandshake::NewSsl() {
  static SSL_CTX* const undecided = [] {
    bssl::UniquePtr<SSL_CTX> context = NewContext();
    SSL_CTX_set_tlsext_servername_callback(context.get(), OnServerName);
    // Tickets go by the context that a connection began with.
    UseSharedTicketKeys(context.get());
    return context.release();
  }();
  return SSL_new(undecided);
}

QuicHandshake::QuicHandshake(Chooser choose)
    : ConnectionInfo(NewSsl()), choose_(std::move(choose)) {
  SSL_set_app_data(ssl_, this);
}

int QuicHandshake::OnServerName(SSL* ssl, int* alert, void* /*unused*/) {
  auto& self = *static_cast<QuicHandshake*>(SSL_get_app_data(ssl));
  const char* const sent = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
  const std::optional<std::string> name = CanonicalServerName(sent == nullptr ? "" : sent);
  const ServerContext* const chosen = name ? self.choose_(*name) : nullptr;
  if (chosen == nullptr) {
    *alert = SSL_AD_UNRECOGNIZED_NAME;
    return SSL_TLSEXT_ERR_ALERT_FATAL;
  }
  chosen->TakeOver(self, *name);
  return SSL_TLSEXT_ERR_OK;
}

}  // namespace cuttle::tls
